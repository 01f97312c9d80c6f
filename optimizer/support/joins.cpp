#include "optimizer/support/joins.h"

#include <algorithm>

namespace tiercel {

bool drops_unmatched(JoinKind kind, std::size_t input) {
  switch (kind) {
    case JoinKind::kInner:
    case JoinKind::kSemi:
    case JoinKind::kRightSemi:
      return true;
    case JoinKind::kFull:
      return false;
    case JoinKind::kRight:
    case JoinKind::kRightAnti:
      return input == 0;
    default:
      return input == 1;
  }
}

std::optional<JoinKind> mirrored_kind(JoinKind kind) {
  constexpr std::pair<JoinKind, JoinKind> kMirrors[] = {{JoinKind::kInner, JoinKind::kInner},
                                                        {JoinKind::kFull, JoinKind::kFull},
                                                        {JoinKind::kLeft, JoinKind::kRight},
                                                        {JoinKind::kSemi, JoinKind::kRightSemi},
                                                        {JoinKind::kAnti, JoinKind::kRightAnti}};
  for (const auto& [one, other] : kMirrors) {
    if (kind == one) return other;
    if (kind == other) return one;
  }
  return std::nullopt;
}

void swap_inputs(PlanNode& join_node) {
  Join& join = *join_node.as<Join>();
  join.kind = mirrored_kind(join.kind).value();
  for (JoinKey& key : join.keys) std::swap(key.left, key.right);
  std::swap(join_node.inputs[0], join_node.inputs[1]);
}

void build_on_smaller_side(PlanNode& join_node) {
  const bool left_is_smaller = join_node.inputs[0]->estimated_rows < join_node.inputs[1]->estimated_rows;
  if (left_is_smaller && mirrored_kind(join_node.as<Join>()->kind)) swap_inputs(join_node);
}

ExprList take_conditions(Join& join) {
  ExprList conditions;
  for (const JoinKey& key : join.keys) {
    conditions.push_back(
        make_compare(key.nulls_equal ? Comparison::kNotDistinct : Comparison::kEqual, key.left, key.right));
  }
  for (const ExprPtr& condition : join.conditions) append_conjuncts(condition, conditions);
  join.keys.clear();
  join.conditions.clear();
  return conditions;
}

std::optional<JoinKey> as_join_key(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right) {
  const bool nulls_equal = is_comparison(condition, Comparison::kNotDistinct);
  if (!nulls_equal && !is_comparison(condition, Comparison::kEqual)) return std::nullopt;
  const auto belongs = [](const ExprPtr& side, const ColumnSet& columns) {
    return uses_any(side, columns) && uses_only(side, columns) && !is_volatile(*side);
  };
  const ExprList& sides = condition->arguments;
  if (belongs(sides[0], left) && belongs(sides[1], right)) return JoinKey{sides[0], sides[1], nulls_equal};
  if (belongs(sides[1], left) && belongs(sides[0], right)) return JoinKey{sides[1], sides[0], nulls_equal};
  return std::nullopt;
}

// A key is computed for every row of its input, ahead of any guard. So one that can fail is taken only when no
// condition comes before it and the alternative is a nested loop.
void extract_keys(Join& join, const ColumnSet& left, const ColumnSet& right, const ColumnTable& columns) {
  ExprList conjuncts;
  for (const ExprPtr& condition : std::exchange(join.conditions, {})) append_conjuncts(condition, conjuncts);
  for (ExprPtr& condition : conjuncts) {
    std::optional<JoinKey> key = as_join_key(condition, left, right);
    if (key && !is_pinned(condition, columns)) {
      join.keys.push_back(std::move(*key));
    } else {
      join.conditions.push_back(std::move(condition));
    }
  }
  if (!join.keys.empty() || join.conditions.empty()) return;
  if (std::optional<JoinKey> key = as_join_key(join.conditions.front(), left, right)) {
    join.keys.push_back(std::move(*key));
    join.conditions.erase(join.conditions.begin());
  }
}

void extract_keys(PlanNode& join_node, const ColumnTable& columns) {
  Join& join = *join_node.as<Join>();
  if (join.conditions.empty()) return;
  extract_keys(join, available_set(*join_node.inputs[0]), available_set(*join_node.inputs[1]), columns);
}

std::vector<Assignment> take_extensions(Join& join, const ColumnSet& side, const ColumnTable& columns) {
  std::vector<Assignment> aliases;
  std::erase_if(join.extensions, [&](const NullExtension& extension) {
    if (!side.contains(extension.input)) return false;
    aliases.push_back({extension.output, columns.reference(extension.input)});
    return true;
  });
  return aliases;
}

bool convert_to_anti_join(PlanPtr& join_node, const ExprList& conditions_above, const ColumnTable& columns) {
  Join& join = *join_node->as<Join>();
  if (join.kind != JoinKind::kLeft || join.dependent) return false;
  ColumnSet present;  // In every match.
  for (const ExprPtr& condition : join.conditions) present.insert_all(null_rejected_columns(condition));
  for (const JoinKey& key : join.keys) {
    if (!key.nulls_equal) present.insert_all(strict_columns(key.right));
  }
  const auto rejects_matches = [&](const ExprPtr& condition) {
    if (condition->kind != ExpressionKind::kIsNull || !is_column(condition->arguments[0])) return false;
    const auto tested = std::ranges::find(join.extensions, condition->arguments[0]->column, &NullExtension::output);
    return tested != join.extensions.end() &&
           (present.contains(tested->input) || !columns[tested->input].facts.nullable);
  };
  if (std::ranges::none_of(conditions_above, rejects_matches)) return false;
  join.kind = JoinKind::kAnti;
  std::vector<Assignment> nulls;
  for (const NullExtension& extension : std::exchange(join.extensions, {})) {
    nulls.push_back({extension.output, make_constant(Value::null(columns[extension.output].type))});
  }
  add_project(join_node, std::move(nulls));
  return true;
}

}  // namespace tiercel
