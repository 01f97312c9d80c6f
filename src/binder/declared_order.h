// Drops a query's last sort where a table's SORTED BY already gives that order.
//
// This is the binder's job because it compares the two sets of keys as they were written. Order that zone maps prove,
// in any table and anywhere in a plan, is left to optimizer/rules/use_stored_order.cpp.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

void use_declared_order(PlanPtr& root, const StatementState& statement);

}  // namespace tiercel::binding
