// Single segments built from plain lists of values, and read back into them.
#pragma once

#include "storage/segment_encoder.h"
#include "test_tables.h"

namespace tiercel::test {

inline SegmentPtr to_segment(const Column& column, MemoryPool& memory) {
  Arena arena(memory);
  const VectorPiece piece = {to_vector(column[0].type(), column, arena), column.size()};
  return encode_segment(column[0].type(), {&piece, 1}, arena);
}

inline Column to_column(const Vector& vector, std::size_t row_count, const Type& type) {
  Column column;
  for (std::size_t row = 0; row < row_count; ++row) column.push_back(value_at(vector, type, row));
  return column;
}

inline Column to_column(const Segment& segment, const Type& type, MemoryPool& memory) {
  Column column;
  for (std::size_t first = 0; first < segment.row_count(); first += kBatchRows) {
    Arena arena(memory);
    const auto rows = RowSelection::range(0, std::min(kBatchRows, segment.row_count() - first));
    const Vector batch = segment.read(first, rows, {.lane = segment.header().lane}, arena);
    std::ranges::move(to_column(batch, rows.count, type), std::back_inserter(column));
  }
  return column;
}

}  // namespace tiercel::test
