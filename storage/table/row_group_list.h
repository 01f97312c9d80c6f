// The row groups of a table, in order of their ids. Copies share chunks of the list, and a change copies only the chunk
// that it touches.
#pragma once

#include "storage/row_group.h"

namespace tiercel {

class RowGroupList {
 public:
  std::size_t size() const { return size_; }
  const RowGroupPtr& operator[](std::size_t index) const {
    return chunks_[index / kChunkSize]->groups[index % kChunkSize];
  }
  std::vector<RowGroupPtr> slice(std::size_t first, std::size_t end) const;

  // The first row group whose ids end after `row`, or size().
  std::size_t index_of(RowId row) const;
  // Calls `visit` for at least those row groups whose stamp is later than this one.
  void for_each_updated_after(std::uint64_t stamp, FunctionRef<void(const RowGroup&)> visit) const;

  void set(std::size_t index, RowGroupPtr group);
  void push_back(RowGroupPtr group);
  void truncate(std::size_t size);

 private:
  static constexpr std::size_t kChunkSize = 64;

  struct Chunk {
    std::vector<RowGroupPtr> groups;
    std::vector<RowId> end_ids;
    std::uint64_t stamp = 0;  // No row group's is later.
  };

  Chunk& edit(std::size_t chunk);

  std::vector<std::shared_ptr<Chunk>> chunks_;  // All but the last are full, and none is empty.
  std::vector<RowId> end_ids_;                  // Of each chunk.
  std::size_t size_ = 0;
};

}  // namespace tiercel
