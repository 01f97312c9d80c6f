// What a scan's filters rule out by the bounds of its row groups, judged on the host.
#pragma once

#include <vector>

#include "execution/query_context.h"
#include "plan/plan.h"

namespace tiercel::gpu {

// Which row groups may have a row that passes.
std::vector<bool> unpruned_row_groups(const Scan& scan, std::size_t row_group_count, const QueryContext& query);
// Their share of all, estimated from a few.
double unpruned_share(const Scan& scan, const QueryContext& query);

}  // namespace tiercel::gpu
