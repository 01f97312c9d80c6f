#include "binder/windowing.h"

#include <algorithm>

#include "expression/evaluator.h"

namespace tiercel::binding {
namespace {

bool same_partition(const WindowKeys& a, const WindowKeys& b) {
  return std::ranges::is_permutation(a.partition, b.partition,
                                     [](const ExprPtr& x, const ExprPtr& y) { return same_expression(*x, *y); });
}

bool same_keys(const WindowKeys& a, const WindowKeys& b) {
  return same_partition(a, b) && std::ranges::equal(a.order, b.order, same_order);
}

}  // namespace

ExprPtr Windowing::add(WindowKeys keys, WindowCall call, std::string name) {
  ColumnTable& columns = environment_.columns();
  auto window = std::ranges::find_if(windows_, [&](const PendingWindow& known) { return same_keys(known.keys, keys); });
  if (window == windows_.end()) window = windows_.insert(window, {std::move(keys)});
  std::uint64_t hash = 0;
  for (const ExprPtr& argument : call.arguments) hash = hash * 31 + (argument ? hash_expression(*argument) : 0);
  for (auto [known, end] = window->outputs_by_hash.equal_range(hash); known != end; ++known) {
    const WindowOutput& output = window->outputs[known->second];
    if (same_call(output.call, call)) return columns.reference(output.column);
  }
  const ColumnId column = columns.add(std::move(name), call.type);
  window->outputs_by_hash.emplace(hash, window->outputs.size());
  window->outputs.push_back({column, std::move(call)});
  return columns.reference(column);
}

void Windowing::add_input_subqueries(std::vector<SubqueryJoin> subqueries) {
  std::ranges::move(subqueries, std::back_inserter(input_subqueries_));
}

void Windowing::lift(const Grouping& grouping) {
  const auto lift = [&](ExprPtr& expression) { expression = grouping.lift(expression); };
  for (PendingWindow& window : windows_) {
    std::ranges::for_each(window.keys.partition, lift);
    for (OrderExpression& key : window.keys.order) lift(key.expression);
    for (WindowOutput& output : window.outputs) for_each_expression(output.call, lift);
  }
  grouping.lift(input_subqueries_);
}

// An aggregate of whole partitions can use any order of them.
void Windowing::share_sorts() {
  const auto takes_any_order = [](const WindowOutput& output) {
    return output.call.frame == FrameShape::whole_partition() && ignores_order(output.call);
  };
  for (PendingWindow& window : windows_) {
    if (!window.keys.order.empty() || !std::ranges::all_of(window.outputs, takes_any_order)) continue;
    const auto sorted = std::ranges::find_if(windows_, [&](const PendingWindow& other) {
      return !other.keys.order.empty() && same_partition(window.keys, other.keys);
    });
    if (sorted != windows_.end())
      std::ranges::move(std::exchange(window.outputs, {}), std::back_inserter(sorted->outputs));
  }
  std::erase_if(windows_, [](const PendingWindow& window) { return window.outputs.empty(); });
}

PlanPtr Windowing::compute(PlanPtr input, OwnColumn own_column) {
  share_sorts();
  // OVER () must see the rows before any sort does.
  std::ranges::stable_partition(
      windows_, [](const PendingWindow& window) { return window.keys.partition.empty() && window.keys.order.empty(); });

  ColumnTable& columns = environment_.columns();
  AssignmentSet computed(columns);
  const auto column_of = [&](const ExprPtr& expression) {
    if (const std::optional<ColumnId> column = own_column(*expression)) return *column;
    return computed.add(expression, to_sql(*expression, [&](ColumnId used) { return columns[used].name; }));
  };
  const auto make_operand = [&](ExprPtr& expression) {
    expression = is_constant(*expression) ? make_constant(evaluate_constant(expression, environment_.context().memory))
                                          : columns.reference(column_of(expression));
  };
  std::vector<Window> nodes;
  for (PendingWindow& pending : windows_) {
    Window& window = nodes.emplace_back(Window{.outputs = std::move(pending.outputs)});
    for (const ExprPtr& key : pending.keys.partition) window.partition.push_back(column_of(key));
    for (const OrderExpression& key : pending.keys.order) {
      window.order.push_back({column_of(key.expression), key.descending, key.nulls_first});
    }
    for (WindowOutput& output : window.outputs) for_each_expression(output.call, make_operand);
  }
  PlanPtr plan = computed.project(join_subqueries(std::move(input), std::move(input_subqueries_)));
  for (Window& window : nodes) plan = make_plan(std::move(window), std::move(plan));
  return plan;
}

}  // namespace tiercel::binding
