// Chooses an index for a scan that allows only a few values in some columns.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

struct IndexHits {
  const IndexShape* index;
  std::vector<RowId> rows;  // They strictly ascend.
};

// None if no index has keys for all of its columns, or if each names so many rows that a scan is quicker.
std::optional<IndexHits> search_best_index(const TableState& table, std::span<const ColumnKeys> keys, Arena& arena);

}  // namespace tiercel
