// What EXPLAIN says of a plan, and the forms in which it says it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "plan/plan.h"
#include "plan/profile.h"

namespace tiercel {

class Timeline;

struct Description {
  std::string_view name;
  std::vector<std::pair<std::string, std::string>> details;
  std::optional<double> estimated_rows;
  std::optional<std::uint64_t> row_count;
  std::optional<double> seconds;
  const PlanNode* node = nullptr;  // It tells operators apart, and may be gone.
  std::size_t depth = 0;
  std::size_t input_count = 0;

  void add(std::string label, std::string text) {
    if (!text.empty()) details.emplace_back(std::move(label), std::move(text));
  }
};

// Each operator comes before its inputs, and is numbered by its position, from 1.
using PlanDescription = std::vector<Description>;

// With what was measured, if `profile` is given. `consumer` is what takes the plan's rows, such as an INSERT.
PlanDescription describe_plan(const QueryPlan& plan, const PlanProfile* profile = nullptr,
                              std::optional<Description> consumer = {});

// An indented tree.
std::string plan_as_text(const PlanDescription& plan);
// `timeline` is null for a plan that has not run.
std::string plan_as_json(const PlanDescription& plan, const Timeline* timeline);
// One page, with no script and no reference to anything outside it.
std::string plan_as_html(const PlanDescription& plan, const Timeline* timeline);

// The number of each node's operator. The consumer's node is null.
std::unordered_map<const PlanNode*, std::size_t> operator_numbers(const PlanDescription& plan);

}  // namespace tiercel
