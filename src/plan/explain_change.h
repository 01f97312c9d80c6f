#pragma once

#include "catalog/entry.h"
#include "plan/change_plan.h"
#include "plan/explain.h"

namespace tiercel {

// What the statement does to the table, above the plan of `rows`, which is its query once optimized. `changed_rows`
// counts only with a profile.
PlanDescription explain_change(const ChangePlan& change, const CatalogEntry& table, const QueryPlan& rows,
                               const PlanProfile* profile = nullptr, std::uint64_t changed_rows = 0);

}  // namespace tiercel
