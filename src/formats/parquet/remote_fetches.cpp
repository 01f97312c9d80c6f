#include "formats/parquet/remote_fetches.h"

#include <numeric>

namespace tiercel::parquet {
namespace {

constexpr double kMaxIndexBytes = 32 << 20;
constexpr double kMaxRowGroupBytes = 256 << 20;

double total_bytes(const std::vector<FileRange>& ranges) {
  return std::accumulate(ranges.begin(), ranges.end(), 0.0,
                         [](double sum, FileRange range) { return sum + static_cast<double>(range.size_bytes); });
}

}  // namespace

RemoteFetches::RemoteFetches(const ParquetFile& file, std::vector<std::size_t> columns, MemoryPool& memory)
    : file_(file), columns_(std::move(columns)), memory_(memory), row_groups_(file.metadata.row_groups.size()) {
  std::iota(row_groups_.begin(), row_groups_.end(), 0);
}

void RemoteFetches::note_filter(std::size_t column, bool can_use_bloom_filter) {
  const std::scoped_lock lock(mutex_);
  filtered_[column] |= can_use_bloom_filter;
}

void RemoteFetches::want_only(std::vector<std::size_t> row_groups) {
  const std::scoped_lock lock(mutex_);
  row_groups_ = std::move(row_groups);
}

std::vector<FileRange> RemoteFetches::list_indexes() const {
  std::vector<FileRange> page_indexes;
  std::vector<FileRange> bloom_filters;
  for (const std::size_t group : row_groups_) {
    const std::vector<ColumnChunk>& chunks = file_.metadata.row_groups[group].chunks;
    const std::size_t count_before = page_indexes.size();
    for (const auto& [column, can_use_bloom_filter] : filtered_) {
      const ColumnChunk& chunk = chunks[file_.columns[column].leaf];
      if (chunk.column_index.offset != 0) page_indexes.push_back(chunk.column_index);
      if (chunk.bloom_filter.offset != 0 && can_use_bloom_filter) bloom_filters.push_back(chunk.bloom_filter);
    }
    if (page_indexes.size() == count_before) continue;
    for (const std::size_t column : columns_) page_indexes.push_back(chunks[file_.columns[column].leaf].offset_index);
  }
  if (total_bytes(page_indexes) > kMaxIndexBytes) page_indexes.clear();
  if (total_bytes(bloom_filters) > kMaxIndexBytes) bloom_filters.clear();
  page_indexes.insert(page_indexes.end(), bloom_filters.begin(), bloom_filters.end());
  return page_indexes;
}

std::shared_ptr<const FetchedRanges> RemoteFetches::indexes() {
  const std::scoped_lock lock(mutex_);
  if (indexes_ == nullptr) indexes_ = std::make_shared<FetchedRanges>(*file_.file, list_indexes(), memory_);
  return indexes_;
}

std::shared_ptr<const FetchedRanges> RemoteFetches::pages(std::size_t row_group,
                                                          FunctionRef<std::vector<FileRange>()> list_ranges) {
  std::unique_lock lock(mutex_);
  GroupFetch& group = groups_[row_group];
  lock.unlock();
  const std::scoped_lock group_lock(group.mutex);
  std::shared_ptr<const FetchedRanges> pages = group.pages.lock();
  if (pages != nullptr) return pages;
  std::vector<FileRange> ranges = list_ranges();
  if (total_bytes(ranges) > kMaxRowGroupBytes) return nullptr;
  group.pages = pages = std::make_shared<FetchedRanges>(*file_.file, std::move(ranges), memory_);
  return pages;
}

}  // namespace tiercel::parquet
