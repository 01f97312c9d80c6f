#pragma once

#include "execution/operator.h"
#include "execution/scan/join_filter.h"

namespace tiercel {

// The source for a Scan node. It reads `join_filters` in prepare().
std::unique_ptr<Source> make_table_scan(const PlanNode& node, const JoinFilters& join_filters, QueryContext& context);

}  // namespace tiercel
