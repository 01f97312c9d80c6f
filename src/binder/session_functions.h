// The scalar functions that depend on the session: nextval, currval, current_schema, current_database,
// current_catalog, current_setting, current_user and version. The function registry knows none of them.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

bool is_sequence_function(std::string_view name);
// Those that need no parentheses.
bool is_session_keyword(std::string_view name);
bool is_session_function(std::string_view name);
ExprPtr bind_session_function(std::string_view name, const ExprList& arguments, StatementState& statement);

// By the name that nextval() takes. Throws if there is none.
Located find_sequence(std::string_view name, const StatementState& statement);

}  // namespace tiercel::binding
