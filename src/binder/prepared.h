// What PREPARE and EXECUTE need. A prepared statement is kept as its syntax tree, and bound anew for each EXECUTE.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// Throws if a query names a table, column or function that does not exist. Other errors wait for the parameters.
void check_names(const Statement& prepared, const BindContext& context);

const Statement& find_prepared(const syntax::Name& name, Session& session);

// The arguments of EXECUTE, in the order of the prepared statement's parameters.
std::vector<Value> evaluate_parameters(const syntax::TableCall& call, const Statement& prepared,
                                       StatementState& statement);

}  // namespace tiercel::binding
