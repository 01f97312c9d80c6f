// Stored columns on the device. Threads share the cache.
//
// A segment is kept as it is in memory, under its id, so versions of a table share what they did not change. Each
// version's descriptors are kept too, so a hot query does no work on the host for each row group. Columns that no slice
// pins are evicted when the device is short, least recently used first.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "gpu/device/segment_view.h"
#include "gpu/runtime/device.h"
#include "gpu/runtime/file_traffic.h"
#include "types/table_source.h"

namespace tiercel {
class Scheduler;
}

namespace tiercel::gpu {

// Row groups on the device, in row order and ready for any stream. All that it points at, text too, lasts as long as
// it.
struct TableSlice {
  std::vector<DeviceAddress> columns;  // For each column that was asked for, a SegmentView for each row group.
  DeviceAddress row_groups = 0;        // A RowGroupView for each.
  std::size_t row_group_count = 0;
  const RowGroupView* host_row_groups = nullptr;  // The host's copy of them.
  std::uint32_t tiles_per_row_group = 0;          // Of the largest.
  std::uint64_t row_count = 0;                    // With the deleted rows.
  std::uint64_t uploaded_bytes = 0;               // To make this slice: 0 when it was cached.
  FileTraffic files;
  std::vector<std::shared_ptr<const void>> pins;
};

struct SliceRequest {
  std::span<const std::size_t> columns;
  // Device memory to leave for the caller's own buffers. If the columns do not fit beside it, they stream.
  std::size_t working_bytes = 0;
  Scheduler* scheduler = nullptr;  // For uploads. With none, this thread does all.
};

// One version of a stored table, or a set of Arrow files. It keeps the source alive.
class DeviceTable {
 public:
  virtual ~DeviceTable() = default;

  virtual std::size_t row_group_count() const = 0;
  virtual bool has_deleted_rows() const = 0;
  // Whether slices can have the column. They cannot have `rowid`.
  virtual bool can_read(std::size_t column) const = 0;
  // It covers every slice. For a column that is not on the device, the first call reads the segments that the CPU would
  // have to expand, and allows for anything in those that the device will.
  virtual ColumnShape shape(std::size_t column, Scheduler* scheduler = nullptr) const = 0;
  // What the columns take on the device, and how much of that would have to be uploaded now.
  virtual std::uint64_t size_bytes(std::span<const std::size_t> columns) const = 0;
  virtual std::uint64_t missing_bytes(std::span<const std::size_t> columns) const = 0;
  // An estimate of what the CPU must decode for every scan.
  virtual double decoded_value_count(std::span<const std::size_t> /*columns*/) const { return 0; }
  // Whether uploading them would take the kernels for files, and cuFile.
  virtual bool reads_files(std::span<const std::size_t> columns) const = 0;
  // Whether they fit the cache, so that next_slice() gives the whole table at once.
  virtual bool fits(const SliceRequest& request) const = 0;

  // The slice that begins at or after row group `position`, which it moves past it: call it from 0 until `position`
  // reaches row_group_count(). Columns that fit are cached, and come as one slice with every row group; kernels prune
  // those by ColumnTile::may_overlap(). Otherwise slices have only the row groups that `wanted` accepts, perhaps none,
  // and borrow what is cached without adding to it. `check_interrupt` is called often, from any thread, and may throw.
  virtual TableSlice next_slice(const SliceRequest& request, std::size_t& position,
                                FunctionRef<bool(std::size_t row_group)> wanted,
                                FunctionRef<void()> check_interrupt) const = 0;
  // Has columns that fit uploaded in the background. A failure there is dropped.
  virtual void prefetch(std::span<const std::size_t> columns) const = 0;
};

class Prefetcher;
class ResidentColumns;

class ColumnCache {
 public:
  explicit ColumnCache(Device& device);
  // Stops uploads in the background. No table or slice is left.
  ~ColumnCache();

  // Null unless the source is a local table or local Arrow files. It is cheap. Without `reads_files`, the CPU reads and
  // decodes whatever is not in memory.
  std::shared_ptr<const DeviceTable> open(const std::shared_ptr<const TableSource>& source, bool reads_files = true);
  // Whether a table that reads_files() can start at once. If not, what it needs is made ready in the background.
  bool prepare_for_files();

  // Frees what belonged to tables, and versions of them, that are gone.
  void drop_unreachable();
  // Drops the uploads in the background, and waits for the one that has begun: a store must outlive them.
  void stop_prefetching();
  std::size_t cached_bytes() const;

 private:
  std::unique_ptr<ResidentColumns> resident_;
  std::unique_ptr<Prefetcher> prefetcher_;
};

}  // namespace tiercel::gpu
