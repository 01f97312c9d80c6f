// One step of deriving facts, from the arguments of a node to the node. derive_facts() and the compiler share it.
#pragma once

#include "expression/column_table.h"
#include "functions/scalar_function.h"

namespace tiercel {

// The site's function is null unless the node is a call or a cast, and nothing else can fail.
CallSite analyze_node(const Expression& expression, std::vector<Analysis> arguments, const ColumnTable& columns);

inline Analysis result_of(const Expression& expression, const CallSite& site) {
  return {site.type, site.facts, expression.kind == ExpressionKind::kConstant ? &expression.value : nullptr};
}

}  // namespace tiercel
