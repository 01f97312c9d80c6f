#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// `tail` is the column's segment of the table's tail, or null if that is empty.
ColumnStatistics column_statistics(const TableState& table, std::size_t column, const StoredSegmentPtr& tail);
ColumnStatistics row_id_statistics(const TableState& table);

// The segments of a column in row order, without their patches.
std::vector<StoredSegmentPtr> list_segments(const TableBody& body, std::size_t column, const StoredSegmentPtr& tail);

}  // namespace tiercel
