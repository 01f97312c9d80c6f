// Turning a subplan into the definition of a Share.
#pragma once

#include "optimizer/support/plan_editing.h"

namespace tiercel {

// An id above that of every share in the plan.
std::uint32_t first_free_share_id(PlanPtr& root);

// Replaces the subplan with a SharedScan of all its columns, and returns it as the definition. The nodes above keep
// their column ids, so it is the definition that gets new ones.
PlanPtr detach_definition(PlanPtr& subplan, std::uint32_t share_id, std::string name, ColumnTable& columns);

// From the columns of a scan to those of its definition.
Renaming definitions_of(const SharedScan& scan);

}  // namespace tiercel
