#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// The table and the layouts' dictionaries outlive the scan, and the scan outlives the query's use of stable text.
struct ScannedTable {
  const TableState* table;
  RowGroup tail;                      // With the segments of the scanned columns. It may have no rows.
  std::vector<ColumnLayout> layouts;  // For each column and `rowid`. Those of the scanned ones are set.

  std::size_t group_count() const { return table->body->groups.size() + (tail.row_count != 0 ? 1 : 0); }
  const RowGroup& group(std::size_t index) const {
    return index < table->body->groups.size() ? *table->body->groups[index] : tail;
  }
};

// A scan whose morsels are the row groups, runs of their blocks where there are few, or the blocks that an index names.
std::unique_ptr<SourceScan> scan_row_groups(ScannedTable table, const ScanOptions& options);

}  // namespace tiercel
