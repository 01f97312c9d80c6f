// Copies segments to the device as they are. Neighbours go in one transfer to one allocation, since a segment alone is
// too small to keep the bus busy.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "gpu/device/segment_view.h"
#include "gpu/runtime/device.h"
#include "gpu/runtime/file_traffic.h"
#include "storage/stored_segment.h"

namespace tiercel {
class Scheduler;
}

namespace tiercel::gpu {

constexpr std::size_t tiles_in(std::size_t rows) { return (rows + kTileRows - 1) / kTileRows; }

// Where the parts of a segment are, counted from its address. What it lacks is at 0.
struct SegmentParts {
  std::uint32_t row_count = 0;
  std::uint64_t values = 0;
  std::uint64_t tiles = 0;
  std::uint64_t validity = 0;
  std::uint64_t text = 0;
  std::uint64_t text_offsets = 0;
  std::int64_t factor = 1;
  std::uint32_t width_shift = 0;
  std::uint32_t dictionary_size = 0;
  ColumnShape shape = 0;  // Without kHasCodeMaps, which depends on the table.
  bool all_null = false;
  std::uint64_t readable_bytes = 0;  // All of it, and whatever more a kernel may read of its last tile.
};

SegmentParts find_parts(const Segment& segment);

struct SegmentBatch {
  struct Member {
    std::uint64_t id;
    std::weak_ptr<const StoredSegment> stored;
    DeviceAddress address;
    SegmentParts parts;
  };

  DeviceBuffer memory;
  std::vector<Member> members;
};

// A member of a batch, which keeps the batch alive.
struct DeviceSegment {
  std::shared_ptr<const SegmentBatch> batch;
  std::size_t index = 0;

  const SegmentBatch::Member& member() const { return batch->members[index]; }
};

// How slow work on the host is run.
struct Workers {
  Scheduler* scheduler;  // With none, the calling thread does all.
  FunctionRef<void()> check_interrupt;

  std::size_t count() const;
  void for_each(std::size_t task_count, FunctionRef<void(std::size_t task, std::size_t worker)> run) const;
};

std::size_t choose_batch_bytes(Device& device, std::span<const StoredSegmentPtr> segments, std::size_t worker_count);
// Where each batch starts, and then the end.
std::vector<std::size_t> cut_into_batches(std::span<const StoredSegmentPtr> segments, std::size_t batch_bytes);

// Ready for any stream, in the order given.
std::vector<DeviceSegment> upload_segments(Device& device, std::span<const StoredSegmentPtr> segments, BufferUse use,
                                           const Workers& workers);

}  // namespace tiercel::gpu
