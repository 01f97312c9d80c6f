// What EXPLAIN ANALYZE reports of one execution.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tiercel {

struct PlanNode;

struct NodeProfile {
  std::uint64_t row_count = 0;
  double seconds = 0;                                        // In this node alone, added up over threads.
  std::vector<std::pair<std::string, std::string>> details;  // Such as {"Row Groups", "3/49"}.
};

using PlanProfile = std::unordered_map<const PlanNode*, NodeProfile>;

}  // namespace tiercel
