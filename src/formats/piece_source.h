// A source over rows that are already in memory, in pieces of any size.
#pragma once

#include <functional>

#include "types/table_source.h"

namespace tiercel {

struct PieceRows {
  std::size_t piece;
  std::size_t first;
  std::size_t count;
};

// Gives one column of some rows. Threads call it at once.
using PieceReader = std::function<Vector(const PieceRows& rows, std::size_t column, Arena& arena)>;

// The selected rows of a vector that holds just the selection's extent.
Vector select_from_extent(Vector extent, const RowSelection& selection, Arena& arena);

std::shared_ptr<const TableSource> make_piece_source(Schema schema, std::span<const std::size_t> row_counts,
                                                     PieceReader read);

}  // namespace tiercel
