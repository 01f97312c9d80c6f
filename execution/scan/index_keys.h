#pragma once

#include "execution/query_context.h"
#include "plan/plan.h"

namespace tiercel {

// The few values that the scan's filters allow in those of its columns that the source has in an index.
std::vector<ColumnKeys> find_index_keys(const Scan& scan, const SourceScan& source, const QueryContext& context,
                                        Arena& arena);

}  // namespace tiercel
