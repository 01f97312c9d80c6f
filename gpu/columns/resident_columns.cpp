#include "gpu/columns/resident_columns.h"

#include <algorithm>

namespace tiercel::gpu {
namespace {

// Every statement sweeps, so it looks at only a few batches unless a table version has gone.
constexpr std::size_t kBatchesPerSweep = 64;

template <typename T>
bool has_one_owner(const std::shared_ptr<T>& pointer) {
  return pointer.use_count() == 1;
}

bool is_unreachable(const std::shared_ptr<const SegmentBatch>& batch) {
  return has_one_owner(batch) &&
         std::ranges::all_of(batch->members, [](const auto& member) { return member.stored.expired(); });
}

}  // namespace

ResidentColumns::ResidentColumns(Device& device) : device_(device) { device.set_reclaimer(this); }
ResidentColumns::~ResidentColumns() { device_.set_reclaimer(nullptr); }

ResidentColumns::Entry& ResidentColumns::entry_for(const Owner& owner, std::size_t column) {
  return entries_.try_emplace({owner->version_id(), column}, Entry{owner}).first->second;
}

const ResidentColumns::Entry* ResidentColumns::find_entry(const ColumnKey& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? &found->second : nullptr;
}

ColumnNotes ResidentColumns::notes(const ColumnKey& key) const {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = find_entry(key);
  return entry != nullptr ? entry->notes : ColumnNotes{};
}

void ResidentColumns::add_notes(const Owner& owner, std::size_t column, const ColumnNotes& notes) {
  const std::scoped_lock lock(mutex_);
  ColumnNotes& known = entry_for(owner, column).notes;
  if (notes.size_bytes) known.size_bytes = notes.size_bytes;
  if (notes.shape) known.shape = notes.shape;
  if (notes.has_deleted_rows) known.has_deleted_rows = notes.has_deleted_rows;
}

DescriptorsPtr ResidentColumns::pin(const ColumnKey& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  found->second.last_use = ++clock_;
  return found->second.descriptors;
}

bool ResidentColumns::contains(const ColumnKey& key) const {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = find_entry(key);
  return entry != nullptr && entry->descriptors != nullptr;
}

bool ResidentColumns::is_pinned(const ColumnKey& key) const {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = find_entry(key);
  return entry != nullptr && entry->descriptors.use_count() > 1;
}

DescriptorsPtr ResidentColumns::add_column(const Owner& owner, std::size_t column, DescriptorsPtr descriptors) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entry_for(owner, column);
  if (!entry.descriptors) {
    total_bytes_ += descriptors->views.size();
    entry.notes.shape = descriptors->shape;
    entry.descriptors = std::move(descriptors);
  }
  entry.last_use = ++clock_;
  return entry.descriptors;
}

std::vector<DeviceSegment> ResidentColumns::find_segments(std::span<const StoredSegmentPtr> segments) const {
  std::vector<DeviceSegment> found(segments.size());
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const auto place = places_.find(segments[i]->id());
    if (place != places_.end()) found[i] = {place->second.batch.lock(), place->second.index};
  }
  return found;
}

void ResidentColumns::add_segments(std::span<const DeviceSegment> segments) {
  const std::scoped_lock lock(mutex_);
  for (const DeviceSegment& segment : segments) {
    if (!segment.batch) continue;
    if (segment.index == 0) {
      batches_.push_back(segment.batch);
      total_bytes_ += segment.batch->memory.size();
    }
    places_.try_emplace(segment.member().id, Place{segment.batch, segment.index});
  }
}

void ResidentColumns::drop_descriptors(Entry& entry) {
  if (entry.descriptors) total_bytes_ -= entry.descriptors->views.size();
  entry.descriptors = nullptr;
}

// The last batch takes its position.
void ResidentColumns::drop_batch(std::size_t position) {
  const std::shared_ptr<const SegmentBatch> batch = std::exchange(batches_[position], batches_.back());
  batches_.pop_back();
  total_bytes_ -= batch->memory.size();
  for (const SegmentBatch::Member& member : batch->members) {
    // Two threads may have uploaded the segment, and the place is that of the first.
    const auto place = places_.find(member.id);
    if (place != places_.end() && place->second.batch.lock() == batch) places_.erase(place);
  }
}

void ResidentColumns::drop_unreachable() {
  const std::scoped_lock lock(mutex_);
  const std::size_t bytes_before = total_bytes_;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const bool is_gone = entry->second.owner.expired();
    if (is_gone) drop_descriptors(entry->second);
    entry = is_gone ? entries_.erase(entry) : std::next(entry);
  }
  const bool sweeps_all = total_bytes_ != bytes_before || batches_.size() <= kBatchesPerSweep;
  if (sweeps_all || sweep_position_ == 0 || sweep_position_ > batches_.size()) sweep_position_ = batches_.size();
  for (std::size_t left = sweeps_all ? batches_.size() : kBatchesPerSweep; left > 0 && sweep_position_ > 0; --left) {
    if (is_unreachable(batches_[--sweep_position_])) drop_batch(sweep_position_);
  }
}

bool ResidentColumns::reclaim(std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  const std::size_t bytes_before = total_bytes_;
  const auto wants_more = [&] { return bytes_before - total_bytes_ < std::max<std::size_t>(bytes, 1); };
  while (true) {
    for (std::size_t position = batches_.size(); position-- > 0 && wants_more();) {
      if (has_one_owner(batches_[position])) drop_batch(position);
    }
    Entry* oldest = nullptr;
    for (auto& [key, entry] : entries_) {
      if (has_one_owner(entry.descriptors) && (oldest == nullptr || entry.last_use < oldest->last_use)) oldest = &entry;
    }
    if (oldest == nullptr || !wants_more()) return total_bytes_ != bytes_before;
    drop_descriptors(*oldest);
  }
}

std::size_t ResidentColumns::total_bytes() const {
  const std::scoped_lock lock(mutex_);
  return total_bytes_;
}

std::size_t ResidentColumns::cached_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t pinned_bytes = 0;
  for (const auto& [key, entry] : entries_) {
    if (entry.descriptors.use_count() > 1) pinned_bytes += entry.descriptors->total_bytes;
  }
  return total_bytes_ - std::min(total_bytes_, pinned_bytes);
}

}  // namespace tiercel::gpu
