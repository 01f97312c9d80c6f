#include "plan/sorted_plan.h"

#include <algorithm>
#include <numeric>

#include "expression/evaluator.h"

namespace tiercel {
namespace {

ExprPtr call_of(const ScalarFunction& function, ExprList arguments) {
  return std::make_shared<const Expression>(Expression{.kind = ExpressionKind::kCall,
                                                       .type = function.result,
                                                       .arguments = std::move(arguments),
                                                       .function = &function});
}

ExprPtr fit_curve(const SortRule& key, const RowRules& rules, const TableSource& source, HilbertCurve& curve,
                  MemoryPool& memory) {
  const ColumnList columns = sort_columns_of(rules);
  Batch sample;
  for (const ColumnId column : columns) {
    const ColumnSample drawn = source.sample(static_cast<std::size_t>(column));
    sample.columns.push_back(drawn.values);
    sample.row_count = drawn.row_count;
  }
  if (sample.row_count == 0) return key.values.front();  // There is nothing to sort.
  Arena arena(memory);
  Batch values;
  const Optimizations optimizations;
  Evaluator evaluator(key.values, columns, {rules.columns, memory, optimizations});
  evaluator.evaluate(sample, values, arena);
  ExprList ranks;
  for (const ExprPtr& value : key.values) {
    ranks.push_back(
        call_of(curve.add_dimension(value->type, values.columns[ranks.size()], sample.row_count, arena), {value}));
  }
  return call_of(curve.position(), std::move(ranks));
}

bool has_one_row(const PlanNode& root) {
  const PlanNode* node = &root;
  while (node->as<Project>()) node = node->inputs[0].get();
  return node->as<Values>() && node->as<Values>()->rows.size() == 1;
}

void sort_by(QueryPlan& plan, const RowRules& rules, FunctionRef<ExprPtr(const SortRule&)> value_of) {
  PlanPtr* rows = &plan.root;
  while ((*rows)->as<Share>()) rows = &(*rows)->inputs[1];
  if (rules.order.empty() || has_one_row(**rows)) return;
  const auto into_plan = [&](const ExprPtr& node) {
    if (node->kind != ExpressionKind::kColumn) return node;
    const auto position = static_cast<std::size_t>(node->column);
    return position < plan.result.size() ? plan.columns.reference(plan.result[position]) : node;
  };
  Project computed;
  Sort sort;
  for (const SortRule& key : rules.order) {
    ExprPtr value = transform(value_of(key), into_plan);
    const bool is_column = value->kind == ExpressionKind::kColumn;
    const ColumnId column = is_column ? value->column : plan.columns.add("sort_key", value->type);
    if (!is_column) computed.assignments.push_back({column, std::move(value)});
    if (std::ranges::count(sort.keys, column, &SortKey::column) != 0) continue;
    sort.keys.push_back({column, key.descending, key.nulls_first});
  }
  if (!computed.assignments.empty()) *rows = make_plan(std::move(computed), std::move(*rows));
  *rows = make_plan(std::move(sort), std::move(*rows));
}

}  // namespace

QueryPlan plan_scan(std::string name, std::shared_ptr<const TableSource> source,
                    std::span<const std::size_t> positions) {
  QueryPlan plan;
  Scan scan{std::move(name), std::move(source)};
  for (const std::size_t position : positions) {
    const Field& field = scan.source->schema()[position];
    plan.result.push_back(plan.columns.add(field.name, field.type));
    plan.result_names.push_back(field.name);
    scan.columns.push_back({plan.result.back(), position});
  }
  plan.root = make_plan(std::move(scan));
  return plan;
}

bool has_curve(const RowRules& rules) { return std::ranges::any_of(rules.order, &SortRule::is_curve); }

void add_sort(QueryPlan& plan, const RowRules& rules) {
  TIERCEL_CHECK(!has_curve(rules));
  sort_by(plan, rules, [](const SortRule& key) { return key.values.front(); });
}

QueryPlan plan_sorted_scan(std::shared_ptr<const TableSource> source, const RowRules& rules,
                           std::deque<HilbertCurve>& curves, MemoryPool& memory, ExprPtr condition) {
  std::vector<std::size_t> positions(rules.table->table.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  QueryPlan plan = plan_scan(rules.table->name, source, positions);
  // A new plan numbers the columns as the rules do.
  if (condition) plan.root = make_plan(Filter{{std::move(condition)}}, std::move(plan.root));
  sort_by(plan, rules, [&](const SortRule& key) {
    return key.is_curve() ? fit_curve(key, rules, *source, curves.emplace_back(), memory) : key.values.front();
  });
  return plan;
}

ColumnList sort_columns_of(const RowRules& rules) {
  const TableDefinition& table = rules.table->table;
  ColumnList columns;
  for (const std::uint32_t id : table.order.column_ids) columns.push_back(static_cast<ColumnId>(table.position_of(id)));
  return columns;
}

}  // namespace tiercel
