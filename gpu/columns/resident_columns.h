// The books of the column cache: which segments and descriptors are on the device, and which go first. Threads share
// it.
//
// Whatever has an owner outside this class is pinned. A batch that no descriptors refer to is an orphan; it stays while
// one of its segments exists, since the table's next version will want it. Nothing is uploaded under the lock.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "gpu/columns/descriptors.h"

namespace tiercel::gpu {

struct ColumnKey {
  // In place of a column: the RowGroupViews.
  static constexpr std::size_t kRowGroups = ~std::size_t{0};

  std::uint64_t version_id;
  std::size_t column;

  auto operator<=>(const ColumnKey&) const = default;
};

// What takes a look at every row group to find out. It outlasts eviction.
struct ColumnNotes {
  std::optional<std::uint64_t> size_bytes;
  std::optional<ColumnShape> shape;
  std::optional<bool> has_deleted_rows;
};

class ResidentColumns final : public MemoryReclaimer {
 public:
  explicit ResidentColumns(Device& device);
  ~ResidentColumns() override;

  Device& device() const { return device_; }

  // A column's entry lasts as long as the source of its version.
  using Owner = std::shared_ptr<const StoredTableSource>;
  ColumnNotes notes(const ColumnKey& key) const;
  void add_notes(const Owner& owner, std::size_t column, const ColumnNotes& notes);

  // Null if it is not there.
  DescriptorsPtr pin(const ColumnKey& key);
  bool contains(const ColumnKey& key) const;
  bool is_pinned(const ColumnKey& key) const;
  // If another thread was quicker, its descriptors are kept and returned.
  DescriptorsPtr add_column(const Owner& owner, std::size_t column, DescriptorsPtr descriptors);

  // One for each, with no batch where the device does not have it.
  std::vector<DeviceSegment> find_segments(std::span<const StoredSegmentPtr> segments) const;
  // It passes over those with no batch.
  void add_segments(std::span<const DeviceSegment> segments);

  void drop_unreachable();
  std::size_t total_bytes() const;

  bool reclaim(std::size_t bytes) noexcept override;
  // Of those that are not pinned.
  std::size_t cached_bytes() const override;

 private:
  struct Entry {
    std::weak_ptr<const StoredTableSource> owner;
    ColumnNotes notes;
    DescriptorsPtr descriptors;
    std::uint64_t last_use = 0;
  };
  struct Place {
    std::weak_ptr<const SegmentBatch> batch;
    std::size_t index;
  };

  // All of these need the mutex.
  Entry& entry_for(const Owner& owner, std::size_t column);
  const Entry* find_entry(const ColumnKey& key) const;
  void drop_descriptors(Entry& entry);
  void drop_batch(std::size_t position);

  Device& device_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<ColumnKey, Entry> entries_;
  std::vector<std::shared_ptr<const SegmentBatch>> batches_;
  std::unordered_map<std::uint64_t, Place> places_;  // By the segment's id.
  std::size_t total_bytes_ = 0;
  std::uint64_t clock_ = 0;
  std::size_t sweep_position_ = 0;
};

}  // namespace tiercel::gpu
