// Finding rows by key, through the hints of an index and the hash tables of the tail.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// As Table::look_up(), in the shape's `index`-th index. The rows of one key come in ascending order.
void look_up_keys(const TableState& table, std::size_t index, const Batch& keys,
                  FunctionRef<void(std::size_t, RowId)> found, Arena& arena);
// About how many rows look_up_keys() would have to check. It reads none.
std::uint64_t count_hints(const TableState& table, std::size_t index, const Batch& keys, Arena& arena);

// The hash of each key, and a mask of those that have no NULL.
struct KeyHashes {
  const std::uint64_t* hashes;
  const std::uint64_t* complete;
};
KeyHashes hash_keys(const Batch& keys, Arena& arena);

}  // namespace tiercel
