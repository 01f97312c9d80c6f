// One version of a stored table: an immutable list of immutable row groups. A change makes a new version that shares
// the row groups it did not touch, so readers never wait. Threads share versions without locks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "types/table_source.h"
#include "types/vector_ops.h"

namespace tiercel {

inline constexpr std::size_t kRowGroupRows = 122'880;

class RowGroup;
using RowGroupPtr = std::shared_ptr<const RowGroup>;

// Compresses 1 to kRowGroupRows rows. columns[c] has column c in pieces, of any size, form and lane.
RowGroupPtr encode_row_group(const Schema& schema, std::span<const std::vector<VectorPiece>> columns,
                             MemoryPool& memory);

// The pool outlives every version and row group.
class Table : public TableSource {
 public:
  static std::shared_ptr<const Table> create(Schema schema, MemoryPool& memory);

  virtual std::uint64_t row_count() const = 0;
  // This version followed by more rows. Small row groups at the end are merged, so that many small inserts cost
  // O(n log n) in all and leave few row groups.
  virtual std::shared_ptr<const Table> append(std::vector<RowGroupPtr> row_groups) const = 0;
};

}  // namespace tiercel
