// L join(l0 = r0 OR l1 = r1) R  =>  (L x {0, 1}) join(keys of the branch; it is the first that holds) (R x {0, 1})
//
// Each row gets a copy for each branch of the OR, which carries only that branch's key. A pair that meets several
// branches counts for the first. If all branches compare the same expression of one input, as in a = b OR a = c, that
// input needs no copies. Only such an input may be one whose rows the join keeps by whether they matched.
#include <algorithm>

#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxBranches = 8;
// With fewer rows than this on either side, a nested loop is as quick.
constexpr double kMinRows = 32;

ExprPtr number(std::size_t branch) { return make_constant(Value::integral(TypeId::kInteger, branch)); }

const ExprPtr& operand(const JoinKey& key, std::size_t input) { return input == 0 ? key.left : key.right; }

// An equality of each branch, or nothing if one has none.
std::vector<JoinKey> branch_keys(const Expression& disjunction, const PlanNode& node) {
  const ColumnSet left = available_set(*node.inputs[0]);
  const ColumnSet right = available_set(*node.inputs[1]);
  std::vector<JoinKey> keys;
  for (const ExprPtr& branch : disjunction.arguments) {
    ExprList conjuncts;
    append_conjuncts(branch, conjuncts);
    std::optional<JoinKey> key;
    for (const ExprPtr& conjunct : conjuncts) {
      if (!key && is_comparison(conjunct, Comparison::kEqual)) key = as_join_key(conjunct, left, right);
    }
    if (!key) return {};
    keys.push_back(std::move(*key));
  }
  return keys;
}

bool may_copy(const PlanNode& node, std::size_t input) {
  const JoinKind kind = node.as<Join>()->kind;
  return kind == JoinKind::kInner || (drops_unmatched(kind, input) && !passes_columns(node, input));
}

bool is_common(const std::vector<JoinKey>& keys, std::size_t input) {
  return std::ranges::all_of(
      keys, [&](const JoinKey& key) { return same_expression(*operand(key, input), *operand(keys[0], input)); });
}

// Returns the branch of each copy.
ExprPtr copy_for_branches(PlanPtr& input, std::size_t branch_count, ColumnTable& columns) {
  const ColumnId branch = columns.add("branch", TypeId::kInteger);
  Values branches{.columns = {branch}};
  for (std::size_t i = 0; i < branch_count; ++i) branches.rows.push_back({number(i)});
  input = make_plan(Join{}, std::move(input), make_plan(std::move(branches)));
  return columns.reference(branch);
}

// values[branch], or NULL past their end.
ExprPtr select_by(const ExprPtr& branch, const ExprList& values, std::size_t first_branch = 0) {
  ExprList arguments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    arguments.push_back(make_compare(Comparison::kEqual, branch, number(first_branch + i)));
    arguments.push_back(values[i]);
  }
  arguments.push_back(make_constant(Value::null(values[0]->type)));
  return make_case(std::move(arguments));
}

ExprPtr copy_one_side(PlanNode& node, const std::vector<JoinKey>& keys, std::size_t input, ColumnTable& columns) {
  const ExprPtr branch = copy_for_branches(node.inputs[input], keys.size(), columns);
  ExprList operands;
  for (const JoinKey& key : keys) operands.push_back(operand(key, input));
  JoinKey key = keys[0];
  (input == 0 ? key.left : key.right) = select_by(branch, operands);
  node.as<Join>()->keys.push_back(std::move(key));
  return branch;
}

// The branches' keys may differ in type, so each is a key of the join, and is NULL in the copies for other branches.
ExprPtr copy_both_sides(PlanNode& node, const std::vector<JoinKey>& keys, ColumnTable& columns) {
  std::vector<JoinKey>& join_keys = node.as<Join>()->keys;
  join_keys.resize(keys.size(), {.nulls_equal = true});
  ExprPtr branch;
  for (std::size_t input = 0; input < 2; ++input) {
    branch = copy_for_branches(node.inputs[input], keys.size(), columns);
    ExprList has_key;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      (input == 0 ? join_keys[i].left : join_keys[i].right) = select_by(branch, {operand(keys[i], input)}, i);
      has_key.push_back(make_not(make_is_null(operand(keys[i], input))));
    }
    add_filter(node.inputs[input], {select_by(branch, has_key)});
  }
  return branch;
}

// Returns the branch that a pair matched for, or null if the join is left alone.
ExprPtr make_keys(PlanNode& node, const std::vector<JoinKey>& keys, ColumnTable& columns) {
  for (std::size_t input = 0; input < 2; ++input) {
    if (may_copy(node, input) && is_common(keys, 1 - input)) return copy_one_side(node, keys, input, columns);
  }
  return may_copy(node, 0) && may_copy(node, 1) ? copy_both_sides(node, keys, columns) : nullptr;
}

void expand(PlanNode& node, OptimizerContext& context) {
  for (ExprPtr& condition : node.as<Join>()->conditions) {
    if (condition->kind != ExpressionKind::kOr || condition->arguments.size() > kMaxBranches ||
        is_pinned(condition, context.columns)) {
      continue;
    }
    const std::vector<JoinKey> keys = branch_keys(*condition, node);
    if (keys.empty()) continue;
    context.estimator.estimate(node);
    if (std::min(node.inputs[0]->estimated_rows, node.inputs[1]->estimated_rows) < kMinRows) return;
    const ExprPtr branch = make_keys(node, keys, context.columns);
    if (!branch) continue;
    ExprList first_that_holds;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      first_that_holds.push_back(condition->arguments[i]);
      first_that_holds.push_back(number(i));
    }
    first_that_holds.push_back(number(keys.size()));
    condition = make_compare(Comparison::kEqual, make_case(std::move(first_that_holds)), branch);
    return;
  }
}

}  // namespace

void expand_disjunctions(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (const auto* join = node->as<Join>(); join && join->keys.empty()) expand(*node, context);
  });
}

}  // namespace tiercel
