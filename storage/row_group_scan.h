#pragma once

#include "storage/row_group.h"

namespace tiercel {

// A scan whose morsels are the row groups, or runs of their blocks where there are few. `layouts` has an entry for each
// column of the table, and those of the scanned columns are set. The row groups and dictionaries outlive the scan.
std::unique_ptr<SourceScan> scan_row_groups(std::span<const RowGroupPtr> row_groups, std::vector<ColumnLayout> layouts,
                                            std::size_t thread_count);

}  // namespace tiercel
