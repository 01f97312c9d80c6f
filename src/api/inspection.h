// Questions that the binder answers without running anything. A failure leaves an open transaction as it was.
#pragma once

#include "api/connection.h"

namespace tiercel {

// The type that SQL spells so.
Type find_type(Connection& connection, std::string_view name);

// The columns of the rows that the statement would give. There are none for a status or a count.
Schema describe_result(Connection& connection, const Statement& statement, std::span<const Value> parameters);

}  // namespace tiercel
