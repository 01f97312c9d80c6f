#pragma once

#include "execution/operator.h"
#include "execution/scan/join_filter.h"
#include "execution/scan/top_n_bound.h"

namespace tiercel {

class ZoneTotals;

// What the operator that takes a scan's rows can do to spare it reading. Either may be null.
struct ScanConsumer {
  std::shared_ptr<TopNBound> bound;
  ZoneTotals* totals = nullptr;
};

// The source for a Scan node. It reads `join_filters` in prepare().
std::unique_ptr<RepeatingSource> make_table_scan(const PlanNode& node, const JoinFilters& join_filters,
                                                 ScanConsumer consumer, QueryContext& context);

}  // namespace tiercel
