#include "storage/row_group.h"

#include <algorithm>

#include "common/error.h"
#include "storage/segment_encoder.h"

namespace tiercel {

RowGroupPtr encode_row_group(const Schema& schema, std::span<const std::vector<VectorPiece>> columns,
                             MemoryPool& memory) {
  TIERCEL_CHECK(!schema.empty() && columns.size() == schema.size());
  std::size_t row_count = 0;
  for (const VectorPiece& piece : columns[0]) row_count += piece.row_count;
  TIERCEL_CHECK(row_count != 0 && row_count <= kRowGroupRows);
  Arena scratch(memory);
  std::vector<SegmentPtr> segments;
  for (std::size_t column = 0; column < schema.size(); ++column) {
    scratch.reset();
    segments.push_back(encode_segment(schema[column].type, columns[column], scratch));
    TIERCEL_CHECK(segments.back()->row_count() == row_count);
  }
  return std::make_shared<RowGroup>(std::move(segments), row_count);
}

RowGroupPtr merge_row_groups(const Schema& schema, std::span<const RowGroupPtr> row_groups, MemoryPool& memory) {
  Arena arena(memory);
  std::vector<std::vector<VectorPiece>> columns(schema.size());
  for (std::size_t column = 0; column < schema.size(); ++column) {
    for (const RowGroupPtr& row_group : row_groups) {
      const Segment& segment = *row_group->segment(column);
      for (std::size_t first = 0; first < segment.row_count(); first += kBlockRows) {
        const auto rows = RowSelection::range(first, std::min(kBlockRows, segment.row_count() - first));
        columns[column].push_back({segment.read(0, rows, {.lane = segment.header().lane}, arena), rows.count});
      }
    }
  }
  return encode_row_group(schema, columns, memory);
}

}  // namespace tiercel
