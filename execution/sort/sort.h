#pragma once

#include "execution/operator.h"

namespace tiercel {

// The operators for Sort, TopN and Limit nodes. Rows that tie keep their input order.
std::unique_ptr<Breaker> make_sort(const PlanNode& node, QueryContext& context);
std::unique_ptr<Breaker> make_top_n(const PlanNode& node, QueryContext& context);
std::unique_ptr<Breaker> make_limit(const PlanNode& node, QueryContext& context);
std::unique_ptr<Breaker> make_partition_limit(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
