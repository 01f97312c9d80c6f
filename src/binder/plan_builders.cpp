#include "binder/plan_builders.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace tiercel::binding {

ColumnId AssignmentSet::add(const ExprPtr& expression, const std::string& name) {
  if (const std::optional<ColumnId> column = find(*expression)) return *column;
  positions_by_hash_.emplace(hash_expression(*expression), assignments_.size());
  assignments_.push_back({columns_.add(name, expression->type), expression});
  return assignments_.back().column;
}

std::optional<ColumnId> AssignmentSet::find(const Expression& expression) const {
  if (empty()) return std::nullopt;
  for (auto [entry, end] = positions_by_hash_.equal_range(hash_expression(expression)); entry != end; ++entry) {
    const Assignment& assignment = assignments_[entry->second];
    if (same_expression(*assignment.expression, expression)) return assignment.column;
  }
  return std::nullopt;
}

bool AssignmentSet::defines(ColumnId column) const {
  return std::ranges::find(assignments_, column, &Assignment::column) != assignments_.end();
}

PlanPtr AssignmentSet::project(PlanPtr input) {
  return empty() ? std::move(input) : make_plan(Project{take()}, std::move(input));
}

ColumnId ColumnRenewal::renew(ColumnId original) {
  const auto [entry, is_new] = renewed_.try_emplace(original);
  if (is_new) {
    entry->second = columns_.add(columns_[original].name, columns_[original].type);
    pairs_.push_back({entry->second, original});
  }
  return entry->second;
}

void ColumnRenewal::renew_all(ColumnList& columns) {
  for (ColumnId& column : columns) column = renew(column);
}

bool is_constant(const Expression& expression) {
  bool has_column = false;
  for_each_column(expression, [&](ColumnId) { has_column = true; });
  return !has_column && !is_volatile(expression);
}

PlanPtr make_single_row() { return make_plan(Values{.rows = std::vector<ExprList>(1)}); }

Relation make_scan(std::string name, std::shared_ptr<const TableSource> source, ColumnTable& columns) {
  Relation relation;
  Scan scan{std::move(name), std::move(source)};
  for (const Field& field : scan.source->schema()) {
    const ColumnId column = columns.add(field.name, field.type);
    scan.columns.push_back({column, relation.columns.size()});
    relation.columns.push_back(column);
    relation.names.push_back(field.name);
  }
  relation.plan = make_plan(std::move(scan));
  return relation;
}

PlanPtr join_subqueries(PlanPtr input, std::vector<SubqueryJoin> subqueries) {
  for (SubqueryJoin& subquery : subqueries) {
    input = make_plan(std::move(subquery.join), std::move(input), std::move(subquery.plan));
  }
  return input;
}

PlanPtr filter_by(PlanPtr input, std::vector<Conjunct> conjuncts) {
  ExprList conditions;
  const auto flush = [&] {
    if (!conditions.empty()) input = make_plan(Filter{std::exchange(conditions, {})}, std::move(input));
  };
  for (Conjunct& conjunct : conjuncts) {
    if (!conjunct.subqueries.empty()) {
      flush();
      input = join_subqueries(std::move(input), std::move(conjunct.subqueries));
    }
    conditions.push_back(std::move(conjunct.condition));
  }
  flush();
  return input;
}

void cast_columns(Relation& relation, const std::vector<Type>& types, ColumnTable& columns) {
  AssignmentSet casts(columns);
  for (std::size_t i = 0; i < types.size(); ++i) {
    ColumnId& column = relation.columns[i];
    if (columns[column].type != types[i])
      column = casts.add(make_cast(columns.reference(column), types[i]), columns[column].name);
  }
  relation.plan = casts.project(std::move(relation.plan));
}

void remove_duplicates(Relation& relation, std::size_t key_count, const Environment& environment) {
  ColumnTable& columns = environment.columns();
  ColumnRenewal renewal(columns);
  for (std::size_t i = 0; i < key_count; ++i) renewal.renew(relation.columns[i]);
  const std::size_t group_count = renewal.pairs().size();
  renewal.renew_all(relation.columns);

  Aggregate aggregate;
  for (const auto& [renewed, original] : renewal.pairs()) {
    ExprPtr input = columns.reference(original);
    if (aggregate.groups.size() < group_count) {
      aggregate.groups.push_back({renewed, std::move(input)});
    } else {
      aggregate.aggregates.push_back({renewed, make_aggregate(environment.context().functions, "any_value", {input})});
      columns[renewed].type = aggregate.aggregates.back().call.type;
    }
  }
  relation.plan = make_plan(std::move(aggregate), std::move(relation.plan));
}

ColumnId add_window(PlanPtr& plan, std::string_view function, ColumnList partition, std::vector<SortKey> order,
                    const Environment& environment) {
  WindowCall call = make_window_call(environment.context().functions, function, {});
  call.frame = FrameShape::whole_partition();
  const ColumnId column = environment.columns().add(std::string(function), call.type);
  std::unordered_set<ColumnId> seen;
  std::erase_if(partition, [&](ColumnId key) { return !seen.insert(key).second; });
  std::erase_if(order, [&](const SortKey& key) { return !seen.insert(key.column).second; });
  plan = make_plan(Window{std::move(partition), std::move(order), {{column, std::move(call)}}}, std::move(plan));
  return column;
}

Relation make_union_all(std::vector<Relation> inputs, ColumnTable& columns) {
  Relation result{.names = std::move(inputs.front().names)};
  for (std::size_t i = 0; i < result.names.size(); ++i) {
    result.columns.push_back(columns.add(result.names[i], columns[inputs.front().columns[i]].type));
  }
  result.plan = make_plan(UnionAll{.columns = result.columns});
  for (Relation& input : inputs) {
    result.plan->as<UnionAll>()->input_columns.push_back(std::move(input.columns));
    result.plan->inputs.push_back(std::move(input.plan));
  }
  return result;
}

}  // namespace tiercel::binding
