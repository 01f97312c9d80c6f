#pragma once

#include "execution/operator.h"
#include "execution/scan/top_n_bound.h"

namespace tiercel {

// The operators for Sort, TopN and Limit nodes. Rows that tie keep their input order. `scan_bound` may be null.
std::unique_ptr<Breaker> make_sort(const PlanNode& node, QueryContext& context);
std::unique_ptr<Breaker> make_top_n(const PlanNode& node, std::shared_ptr<TopNBound> scan_bound, QueryContext& context);
std::unique_ptr<Breaker> make_limit(const PlanNode& node, QueryContext& context);
std::unique_ptr<Breaker> make_partition_limit(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
