// The functions of the present time. All are constants of a transaction, and in UTC.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// Whether the name is such a function without parentheses too, as current_date is.
bool is_clock_keyword(std::string_view name);
bool is_clock_function(std::string_view name, std::size_t argument_count);
ExprPtr bind_clock_function(std::string_view name, const ExprList& arguments, StatementState& statement);

}  // namespace tiercel::binding
