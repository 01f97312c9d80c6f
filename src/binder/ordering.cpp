#include "binder/ordering.h"

#include <unordered_set>

#include "binder/plan_builders.h"

namespace tiercel::binding {

std::optional<std::size_t> ordinal_position(const syntax::Expression& key, std::size_t column_count,
                                            std::string_view clause) {
  const auto* literal = key.as<syntax::Literal>();
  if (!literal || !literal->value.type().is_integer()) return std::nullopt;
  const Int128 number = literal->value.as_integral();
  if (number >= 1 && number <= column_count) return static_cast<std::size_t>(number - 1);
  throw Error(ErrorCode::kInvalidQuery, "{} term out of range: it should be between 1 and {}", clause, column_count)
      .at(key.span);
}

std::vector<SortPosition> bind_order_by(std::span<const syntax::OrderKey> keys, std::size_t column_count,
                                        NullOrder null_order,
                                        FunctionRef<std::size_t(const syntax::Expression&)> position_of) {
  std::vector<SortPosition> positions;
  for (const syntax::OrderKey& key : keys) {
    const bool nulls_first = key.nulls_first.value_or(null_order.first(key.descending));
    const auto add = [&](std::size_t position) { positions.push_back({position, key.descending, nulls_first}); };
    if (!key.expression) {
      for (std::size_t i = 0; i < column_count; ++i) add(i);
      continue;
    }
    const syntax::Expression& expression = *key.expression;
    const auto* numbered = expression.as<syntax::ColumnPosition>();
    if (numbered && numbered->number <= column_count) {
      add(numbered->number - 1);
    } else if (const std::optional<std::size_t> position = ordinal_position(expression, column_count, "ORDER BY")) {
      add(*position);
    } else if (expression.as<syntax::Literal>()) {
      throw Error(ErrorCode::kInvalidQuery, "ORDER BY a non-integer literal has no effect")
          .at(expression.span)
          .hint("the name of a column goes in double quotes");
    } else {
      add(position_of(expression));
    }
  }
  return positions;
}

void sort_relation(Relation& relation, const std::vector<SortPosition>& keys) {
  Sort sort;
  std::unordered_set<ColumnId> sorted;
  for (const SortPosition& key : keys) {
    const ColumnId column = relation.columns[key.position];
    if (sorted.insert(column).second) sort.keys.push_back({column, key.descending, key.nulls_first});
  }
  if (!keys.empty()) relation.plan = make_plan(std::move(sort), std::move(relation.plan));
  relation.columns.resize(relation.names.size());
}

void keep_first_rows(Relation& relation, const std::vector<std::size_t>& positions,
                     const std::vector<SortPosition>& keys, const Environment& environment) {
  ColumnList partition;
  for (const std::size_t position : positions) partition.push_back(relation.columns[position]);
  std::vector<SortKey> order;
  for (const SortPosition& key : keys)
    order.push_back({relation.columns[key.position], key.descending, key.nulls_first});
  const ColumnId number = add_window(relation.plan, "row_number", std::move(partition), std::move(order), environment);
  const ExprPtr is_first =
      make_compare(Comparison::kEqual, environment.columns().reference(number), make_constant(Value::bigint(1)));
  relation.plan = make_plan(Filter{{is_first}}, std::move(relation.plan));
}

}  // namespace tiercel::binding
