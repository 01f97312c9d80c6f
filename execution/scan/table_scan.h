#pragma once

#include "execution/operator.h"
#include "execution/scan/join_filter.h"
#include "execution/scan/top_n_bound.h"

namespace tiercel {

// The source for a Scan node. It reads `join_filters` in prepare().
// `bound` may be null.
std::unique_ptr<Source> make_table_scan(const PlanNode& node, const JoinFilters& join_filters,
                                        std::shared_ptr<const TopNBound> bound, QueryContext& context);

}  // namespace tiercel
