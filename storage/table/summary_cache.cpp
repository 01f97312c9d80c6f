#include "storage/table/summary_cache.h"

#include "storage/table/table_state.h"

namespace tiercel {
namespace {

using Coverage = SummaryCache::Coverage;
using CoveragePtr = std::shared_ptr<const Coverage>;

// A summary is started afresh once it has seen one replaced value for this many rows.
constexpr std::uint64_t kRowsPerReplacedValue = 4;

void list_patches(const PatchedColumn& column, std::uint64_t after_stamp, std::vector<StoredSegmentPtr>& patches) {
  for (const Patch* patch = column.patch.get(); patch != nullptr && patch->stamp > after_stamp;
       patch = patch->older.get()) {
    patches.push_back(patch->values);
  }
}

// Whether it ends between two row groups, and not after the first `group_count`.
bool can_extend(const CoveragePtr& known, const TableBody& body, std::size_t group_count) {
  if (!known || body.removed_rows - known->removed_rows >= body.row_count) return false;
  const std::size_t next = body.groups.index_of(known->end_row);
  return next <= group_count && (next == body.groups.size() || body.groups[next]->first_id >= known->end_row);
}

// `known` may be null.
CoveragePtr extend(const CoveragePtr& known, const TableBody& body, std::size_t column, std::size_t group_count) {
  std::vector<StoredSegmentPtr> rewritten;
  std::vector<StoredSegmentPtr> patches;
  if (known && known->stamp != body.stamp) {
    body.groups.for_each_updated_after(known->stamp, [&](const RowGroup& group) {
      if (group.first_id >= known->end_row) return;
      const PatchedColumn& values = group.columns[column];
      if (values.segment_stamp > known->stamp) rewritten.push_back(values.segment);
      list_patches(values, known->stamp, patches);
    });
    std::uint64_t replaced = known->summary.patch_row_count();
    for (const StoredSegmentPtr& segment : rewritten) replaced += segment->row_count();
    const bool has_changed = !rewritten.empty() || !patches.empty();
    if (has_changed && replaced * kRowsPerReplacedValue > body.row_count)
      return extend(nullptr, body, column, group_count);
  }
  const std::size_t first = known ? body.groups.index_of(known->end_row) : 0;
  if (known && known->stamp == body.stamp && first == group_count) return known;

  const auto result = std::make_shared<Coverage>(known ? *known : Coverage{.removed_rows = body.removed_rows});
  result->summary.add_patches(rewritten, ColumnSummary::Pace::kRare, *body.context.memory);
  result->summary.add_patches(patches, ColumnSummary::Pace::kFrequent, *body.context.memory);
  summarize_groups(body, column, first, group_count, ColumnSummary::Pace::kRare, result->summary);
  if (first != group_count) result->end_row = body.groups[group_count - 1]->end_id();
  result->stamp = body.stamp;
  result->proven_unique &= first == group_count && rewritten.empty() && patches.empty();
  return result;
}

}  // namespace

void summarize_groups(const TableBody& body, std::size_t column, std::size_t first, std::size_t end,
                      ColumnSummary::Pace pace, ColumnSummary& summary) {
  std::vector<StoredSegmentPtr> segments;
  std::vector<StoredSegmentPtr> patches;
  for (std::size_t index = first; index < end; ++index) {
    segments.push_back(body.groups[index]->columns[column].segment);
    list_patches(body.groups[index]->columns[column], 0, patches);
  }
  summary.extend(segments, pace, *body.context.memory, body.sketches ? &(*body.sketches)[column] : nullptr);
  summary.add_patches(patches, pace, *body.context.memory);
}

SummaryCache& SummaryCache::operator=(const SummaryCache& other) {
  if (this == &other) return *this;
  std::shared_ptr<std::vector<Entry>> copy = other.share_entries();
  const std::scoped_lock lock(mutex_);
  entries_.swap(copy);
  is_shared_ = true;
  first_open_group_.reset();
  return *this;
}

std::shared_ptr<std::vector<SummaryCache::Entry>> SummaryCache::share_entries() const {
  const std::scoped_lock lock(mutex_);
  is_shared_ = true;
  return entries_;
}

SummaryCache::Entry SummaryCache::find(std::size_t column) const {
  const std::scoped_lock lock(mutex_);
  return entries_ && column < entries_->size() ? (*entries_)[column] : Entry{};
}

std::size_t SummaryCache::first_open_group(const TableBody& body) const {
  const std::scoped_lock lock(mutex_);
  if (!first_open_group_) first_open_group_ = body.first_open_group();
  return *first_open_group_;
}

SummaryCache::Entry SummaryCache::catch_up(const TableBody& body, std::size_t column, std::size_t group_count) const {
  Entry entry = find(column);
  const CoveragePtr inherited = entry.latest;
  if (!can_extend(entry.latest, body, group_count)) {
    const std::size_t settled_count = std::min(first_open_group(body), group_count);
    if (!can_extend(entry.settled, body, settled_count)) entry = {};
    entry.latest = entry.settled = extend(entry.settled, body, column, settled_count);
  }
  entry.latest = extend(entry.latest, body, column, group_count);
  if (entry.latest != inherited) keep(column, entry);
  return entry;
}

void SummaryCache::keep(std::size_t column, Entry entry) const {
  const std::scoped_lock lock(mutex_);
  if (!entries_ || is_shared_)
    entries_ = std::make_shared<std::vector<Entry>>(entries_ ? *entries_ : std::vector<Entry>());
  is_shared_ = false;
  if (entries_->size() <= column) entries_->resize(column + 1);
  (*entries_)[column] = std::move(entry);
}

}  // namespace tiercel
