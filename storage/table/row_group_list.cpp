#include "storage/table/row_group_list.h"

#include <algorithm>

namespace tiercel {
namespace {

// As std::upper_bound, but with no branch to mispredict.
std::size_t count_up_to(std::span<const RowId> ids, RowId row) {
  if (ids.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t size = ids.size(); size > 1; size -= size / 2) first += ids[first + size / 2] <= row ? size / 2 : 0;
  return first + (ids[first] <= row ? 1 : 0);
}

}  // namespace

std::vector<RowGroupPtr> RowGroupList::slice(std::size_t first, std::size_t end) const {
  std::vector<RowGroupPtr> groups;
  for (; first < end; ++first) groups.push_back((*this)[first]);
  return groups;
}

std::size_t RowGroupList::index_of(RowId row) const {
  const std::size_t chunk = count_up_to(end_ids_, row);
  return chunk == chunks_.size() ? size_ : chunk * kChunkSize + count_up_to(chunks_[chunk]->end_ids, row);
}

void RowGroupList::for_each_updated_after(std::uint64_t stamp, FunctionRef<void(const RowGroup&)> visit) const {
  for (const std::shared_ptr<Chunk>& chunk : chunks_) {
    if (chunk->stamp <= stamp) continue;
    for (const RowGroupPtr& group : chunk->groups) visit(*group);
  }
}

// The list that this one was copied from outlives the changes, so a chunk with one owner has never been shared.
RowGroupList::Chunk& RowGroupList::edit(std::size_t chunk) {
  if (chunks_[chunk].use_count() > 1) chunks_[chunk] = std::make_shared<Chunk>(*chunks_[chunk]);
  return *chunks_[chunk];
}

void RowGroupList::set(std::size_t index, RowGroupPtr group) {
  Chunk& chunk = edit(index / kChunkSize);
  chunk.stamp = std::max(chunk.stamp, group->stamp());
  chunk.end_ids[index % kChunkSize] = group->end_id();
  chunk.groups[index % kChunkSize] = std::move(group);
  end_ids_[index / kChunkSize] = chunk.end_ids.back();
}

void RowGroupList::push_back(RowGroupPtr group) {
  if (size_ % kChunkSize == 0) {
    chunks_.push_back(std::make_shared<Chunk>());
    end_ids_.emplace_back();
  }
  Chunk& chunk = edit(chunks_.size() - 1);
  chunk.groups.emplace_back();
  chunk.end_ids.emplace_back();
  set(size_++, std::move(group));
}

void RowGroupList::truncate(std::size_t size) {
  if (size == size_) return;
  size_ = size;
  chunks_.resize((size + kChunkSize - 1) / kChunkSize);
  end_ids_.resize(chunks_.size());
  if (size % kChunkSize == 0) return;
  Chunk& chunk = edit(chunks_.size() - 1);
  chunk.groups.resize(size % kChunkSize);
  chunk.end_ids.resize(size % kChunkSize);
  end_ids_.back() = chunk.end_ids.back();
}

}  // namespace tiercel
