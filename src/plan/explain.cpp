#include "plan/explain.h"

#include <algorithm>
#include <unordered_map>

#include "common/system.h"
#include "expression/aggregate_arguments.h"
#include "plan/join_inequality.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxListedTables = 8;

template <typename Items, typename Format>
std::string list(const Items& items, const Format& format, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(format(item));
  return text;
}

std::string_view kind_name(JoinKind kind) {
  constexpr std::string_view kNames[] = {"INNER",      "LEFT",       "RIGHT", "FULL",   "SEMI", "ANTI",
                                         "RIGHT_SEMI", "RIGHT_ANTI", "MARK",  "SINGLE", "ASOF"};
  return kNames[static_cast<std::size_t>(kind)];
}

// Stops soon after there are more than can be listed.
void collect_tables(const PlanNode& node, std::vector<std::string>& names) {
  check_stack_space();
  if (names.size() > kMaxListedTables) return;
  if (const auto* scan = node.as<Scan>()) names.push_back(scan->name);
  if (const auto* shared = node.as<SharedScan>()) names.push_back(shared->name);
  if (node.as<Values>()) names.emplace_back("VALUES");
  for (std::size_t i = node.as<Share>() ? 1 : 0; i < node.inputs.size(); ++i) collect_tables(*node.inputs[i], names);
}

std::string table_names(const PlanNode& node) {
  std::vector<std::string> names;
  collect_tables(node, names);
  if (names.size() > kMaxListedTables) names.back() = "...";
  return list(names, [](const std::string& name) { return name; });
}

class Describer {
 public:
  Describer(const QueryPlan& plan, const PlanProfile* profile) : columns_(plan.columns), profile_(profile) {
    find_filter_keys(*plan.root);
  }

  void append(const PlanNode& node, std::size_t depth, PlanDescription& plan) const {
    check_stack_space();
    Description& step =
        plan.emplace_back(std::visit([&](const auto& operation) { return describe(operation, node); }, node.operation));
    step.estimated_rows = node.estimated_rows;
    step.node = &node;
    step.depth = depth;
    step.input_count = node.inputs.size();
    if (profile_ && profile_->contains(&node)) {
      const NodeProfile& measured = profile_->at(&node);
      step.row_count = measured.row_count;
      step.seconds = measured.seconds;
      for (const auto& [label, value] : measured.details) step.add(label, value);
    }
    for (const PlanPtr& input : node.inputs) append(*input, depth + 1, plan);
  }

 private:
  void find_filter_keys(const PlanNode& node) {
    check_stack_space();
    if (const auto* join = node.as<Join>()) {
      for (const JoinKey& key : join->keys) {
        if (key.filter) filter_keys_[*key.filter] = key.right;
      }
    }
    for (const PlanPtr& input : node.inputs) find_filter_keys(*input);
  }

  const std::string& name(ColumnId column) const { return columns_[column].name; }
  std::string sql(const ExprPtr& expression) const {
    return to_sql(*expression, [&](ColumnId column) { return name(column); });
  }
  std::string sql(const ExprList& expressions, std::string_view separator) const {
    return list(expressions, [&](const ExprPtr& expression) { return sql(expression); }, separator);
  }
  std::string sql(const AggregateCall& call) const {
    const AggregateParts parts(*call.function, call.arguments);
    std::string arguments = sql(parts.own, ", ");
    if (parts.parameter) arguments += ", " + parts.parameter->to_sql();
    if (!parts.order.empty()) {
      arguments += " ORDER BY " + list(parts.order, [&](const OrderExpression& key) {
                     return fmt::format("{}{}{}", sql(key.expression), key.descending ? " DESC" : "",
                                        key.nulls_first ? " NULLS FIRST" : "");
                   });
    }
    return fmt::format("{}({}{}){}", function_name(call), call.distinct ? "DISTINCT " : "", arguments,
                       call.filter ? fmt::format(" FILTER (WHERE {})", sql(call.filter)) : "");
  }
  std::string sql(const JoinKey& key) const {
    return fmt::format("{} {} {}", sql(key.left), key.nulls_equal ? "IS NOT DISTINCT FROM" : "=", sql(key.right));
  }
  std::string sql(const std::vector<Assignment>& assignments) const {
    return list(assignments, [&](const Assignment& assignment) { return sql(assignment.expression); });
  }
  std::string sql(const std::vector<SortKey>& keys) const {
    return list(keys, [&](const SortKey& key) {
      return fmt::format("{} {}{}", name(key.column), key.descending ? "DESC" : "ASC",
                         key.nulls_first ? " NULLS FIRST" : "");
    });
  }
  std::string names(const ColumnList& columns) const {
    return list(columns, [&](ColumnId column) { return name(column); });
  }

  Description describe(const Scan& scan, const PlanNode& node) const {
    Description result{"TABLE_SCAN"};
    result.add("Table", scan.name);
    if (scan.backwards) result.add("Direction", "backwards");
    result.add("Filters", sql(scan.filters, " AND "));
    result.add("Join Filters", list(scan.join_filters, [&](const ScanJoinFilter& filter) {
                 return fmt::format("{} IN {}", name(filter.column), sql(filter_keys_.at(filter.filter)));
               }));
    result.add("Columns", names(node.outputs));
    return result;
  }

  Description describe(const Values& values, const PlanNode& /*node*/) const {
    Description result{values.rows.empty() ? "EMPTY_RESULT" : "VALUES"};
    result.add("Columns", names(values.columns));
    return result;
  }

  Description describe(const Filter& filter, const PlanNode& /*node*/) const {
    return {"FILTER", {{"Conditions", sql(filter.conditions, " AND ")}}};
  }

  Description describe(const Project& project, const PlanNode& /*node*/) const {
    return {"PROJECTION", {{"Expressions", sql(project.assignments)}}};
  }

  Description describe(const Join& join, const PlanNode& node) const {
    const bool hashes_mark = join.mark_condition && join.mark_condition->kind == ExpressionKind::kCompare &&
                             join.mark_condition->comparison == Comparison::kEqual && join.conditions.empty();
    Description result{"HASH_JOIN"};
    if (join.keys.empty() && !hashes_mark) result.name = has_inequality(node) ? "RANGE_JOIN" : "NESTED_LOOP_JOIN";
    if (join.nearest) result.name = "ASOF_JOIN";
    if (join.keys.empty() && join.conditions.empty() && join.kind == JoinKind::kInner) result.name = "CROSS_PRODUCT";
    std::string conditions = list(join.keys, [&](const JoinKey& key) { return sql(key); }, " AND ");
    if (!conditions.empty() && !join.conditions.empty()) conditions += " AND ";
    result.add("Join Type", std::string(kind_name(join.kind)));
    result.add("Conditions", conditions + sql(join.conditions, " AND "));
    if (join.mark_condition) result.add("Mark", sql(join.mark_condition));
    if (const auto& nearest = join.nearest) {
      result.add("Nearest", sql(make_compare(nearest->comparison, nearest->left, nearest->right)));
    }
    result.add("Build Side", table_names(*node.inputs[1]));
    result.add("Probe Side", table_names(*node.inputs[0]));
    return result;
  }

  Description describe(const Aggregate& aggregate, const PlanNode& /*node*/) const {
    Description result{aggregate.groups.empty() ? "UNGROUPED_AGGREGATE" : "HASH_GROUP_BY"};
    result.add("Groups", sql(aggregate.groups));
    result.add("Aggregates",
               list(aggregate.aggregates, [&](const AggregateOutput& output) { return sql(output.call); }));
    return result;
  }

  Description describe(const Series& series, const PlanNode& /*node*/) const {
    const char* name = series.arguments.size() == 1 ? "UNNEST" : series.includes_stop ? "GENERATE_SERIES" : "RANGE";
    return {name, {{"Arguments", sql(series.arguments, ", ")}}};
  }

  Description describe(const Sort& sort, const PlanNode& /*node*/) const {
    return {"ORDER_BY", {{"Keys", sql(sort.keys)}}};
  }

  Description describe(const Limit& limit, const PlanNode& /*node*/) const {
    Description result{"LIMIT"};
    if (limit.count) result.add("Count", std::to_string(*limit.count));
    if (limit.offset > 0) result.add("Offset", std::to_string(limit.offset));
    result.add("For Each", names(limit.partition));
    return result;
  }

  Description describe(const TopN& top, const PlanNode& /*node*/) const {
    Description result{"TOP_N", {{"Keys", sql(top.keys)}, {"Count", std::to_string(top.count)}}};
    if (top.offset > 0) result.add("Offset", std::to_string(top.offset));
    return result;
  }

  Description describe(const Window& window, const PlanNode& /*node*/) const {
    Description result{"WINDOW"};
    result.add("Functions", list(window.outputs, [&](const WindowOutput& output) { return name(output.column); }));
    result.add("Partition", names(window.partition));
    result.add("Order", sql(window.order));
    if (window.rank_limit) result.add("Top", std::to_string(*window.rank_limit));
    return result;
  }

  Description describe(const UnionAll& /*union_all*/, const PlanNode& /*node*/) const { return {"UNION_ALL"}; }

  Description describe(const Recursion& recursion, const PlanNode& /*node*/) const {
    return {"RECURSION", {{"Name", recursion.name}, {"Union", recursion.distinct ? "DISTINCT" : "ALL"}}};
  }

  Description describe(const WorkingScan& working, const PlanNode& node) const {
    Description result{"WORKING_SCAN", {{"Name", working.name}}};
    result.add("Columns", names(node.outputs));
    return result;
  }

  Description describe(const Share& share, const PlanNode& /*node*/) const {
    return {"SHARE", {{"Id", std::to_string(share.id)}}};
  }

  Description describe(const SharedScan& shared, const PlanNode& node) const {
    Description result{"SHARED_SCAN", {{"Id", std::to_string(shared.id)}, {"Name", shared.name}}};
    result.add("Columns", names(node.outputs));
    return result;
  }

  const ColumnTable& columns_;
  const PlanProfile* profile_;
  std::unordered_map<JoinFilterId, ExprPtr> filter_keys_;
};

std::string measurements(const Description& step) {
  if (!step.estimated_rows) return step.row_count ? fmt::format("  ({} rows)", *step.row_count) : "";
  if (!step.row_count) return fmt::format("  (~{:.0f} rows)", *step.estimated_rows);
  return fmt::format("  ({} rows, {:.2f} ms; estimated ~{:.0f} rows)", *step.row_count, *step.seconds * 1000,
                     *step.estimated_rows);
}

}  // namespace

PlanDescription describe_plan(const QueryPlan& plan, const PlanProfile* profile, std::optional<Description> consumer) {
  PlanDescription steps;
  if (consumer) steps.emplace_back(std::move(*consumer)).input_count = 1;
  Describer(plan, profile).append(*plan.root, steps.size(), steps);
  return steps;
}

std::string plan_as_text(const PlanDescription& plan) {
  std::string text;
  std::vector<std::size_t> inputs_left;  // Of each operator above the current one.
  for (const Description& step : plan) {
    inputs_left.resize(step.depth);
    std::string margin;
    for (std::size_t i = 0; i + 1 < step.depth; ++i) margin += inputs_left[i] > 0 ? "│  " : "   ";
    text += margin;
    if (step.depth > 0) {
      const bool is_last = --inputs_left.back() == 0;
      text += is_last ? "└─ " : "├─ ";
      margin += is_last ? "   " : "│  ";
    }
    text += fmt::format("{}{}\n", step.name, measurements(step));
    for (const auto& [label, value] : step.details) {
      text += fmt::format("{}{}{}: {}\n", margin, step.input_count == 0 ? "   " : "│  ", label, value);
    }
    inputs_left.push_back(step.input_count);
  }
  return text;
}

std::unordered_map<const PlanNode*, std::size_t> operator_numbers(const PlanDescription& plan) {
  std::unordered_map<const PlanNode*, std::size_t> numbers;
  for (std::size_t i = 0; i < plan.size(); ++i) numbers.emplace(plan[i].node, i + 1);
  return numbers;
}

}  // namespace tiercel
