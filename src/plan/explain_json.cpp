// A plan and its profile as JSON.
#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <map>

#include "formats/json/json_spelling.h"
#include "plan/explain.h"
#include "plan/timeline.h"

namespace tiercel {
namespace {

// Up to the list of its inputs.
std::string open_operator(const Description& step, std::size_t number) {
  std::string out = fmt::format(R"({{"id": {}, "name": "{}")", number, step.name);
  if (step.estimated_rows) {
    out += fmt::format(R"(, "estimated_rows": {})",
                       std::round(std::fmin(*step.estimated_rows, std::numeric_limits<double>::max())));
  }
  if (step.row_count) out += fmt::format(R"(, "rows": {})", *step.row_count);
  if (step.seconds) out += fmt::format(R"(, "seconds": {:.6f})", std::fmax(*step.seconds, 0));
  // A label may come several times, and a key only once.
  std::map<std::string_view, std::string> details;
  for (const auto& [label, text] : step.details) details[label] += details[label].empty() ? text : "\n" + text;
  std::vector<std::string> members;
  for (const auto& [label, text] : details) members.push_back(json::quoted(label) + ": " + json::quoted(text));
  return out + fmt::format(R"(, "extra_info": {{{}}}, "children": [)", fmt::join(members, ", "));
}

std::string operator_tree(const PlanDescription& plan) {
  std::string out;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    out += "\n" + std::string(plan[i].depth + 1, ' ') + open_operator(plan[i], i + 1);
    if (plan[i].input_count > 0) continue;
    const bool is_last = i + 1 == plan.size();
    for (std::size_t depth = is_last ? 0 : plan[i + 1].depth; depth <= plan[i].depth; ++depth) out += "]}";
    if (!is_last) out += ',';
  }
  return out;
}

std::string threads(const PlanDescription& plan, const Timeline& timeline) {
  auto numbers = operator_numbers(plan);
  const auto id = [](std::size_t number) { return number != 0 ? std::to_string(number) : "null"; };
  std::vector<std::string> lists;
  for (const std::vector<TimeSpan>& spans : timeline.spans()) {
    std::vector<std::string> objects;
    for (const auto& [activity, begin, end, morsel_count] : spans) {
      objects.push_back(fmt::format(R"({{"source": {}, "sink": {}, "begin": {:.6f}, "end": {:.6f}, "morsels": {}}})",
                                    id(activity.source != nullptr ? numbers[activity.source] : 0),
                                    id(numbers[activity.sink]), begin, end, morsel_count));
    }
    lists.push_back(fmt::format("\n [{}]", fmt::join(objects, ",\n  ")));
  }
  return fmt::format("[{}]", fmt::join(lists, ","));
}

}  // namespace

std::string plan_as_json(const PlanDescription& plan, const Timeline* timeline) {
  if (timeline == nullptr) return fmt::format("{{\"plan\":{}}}\n", operator_tree(plan));
  const double seconds = timeline->now();
  return fmt::format("{{\"seconds\": {:.6f},\n\"plan\":{},\n\"threads\": {}}}\n", seconds, operator_tree(plan),
                     threads(plan, *timeline));
}

}  // namespace tiercel
