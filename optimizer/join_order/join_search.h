#pragma once

#include <unordered_map>

#include "optimizer/join_order/join_costs.h"

namespace tiercel {

// For each set of leaves that the tree joins, those of them that build.
using JoinTree = std::unordered_map<LeafSet, LeafSet>;

// The cheapest bushy tree, by dynamic programming. For a large graph, a good one, found greedily.
// Leaves that no condition connects are joined only when there is no other way.
JoinTree search_join_tree(const JoinGraph& graph, const JoinCosts& costs);

}  // namespace tiercel
