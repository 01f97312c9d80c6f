// Equality and hashing of one node of an expression, apart from its arguments.
#pragma once

#include "expression/expression.h"

namespace tiercel {

// False for a volatile call.
bool same_node(const Expression& a, const Expression& b);
std::uint64_t hash_node(const Expression& expression);

}  // namespace tiercel
