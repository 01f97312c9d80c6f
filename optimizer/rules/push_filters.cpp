// Moves each condition down to the lowest node that has its columns, and into the scan if it can.
//
// On the way, a condition that rejects NULL-extended rows makes an outer join inner, one that keeps only those makes it
// an anti join, and one that tests a mark makes a semi or an anti join. A pinned condition (see is_pinned) never
// overtakes one that came before it, and stays above a join, whose matching guards it. A shared subplan is asked only
// for the rows that some reader's conditions pass.
#include <algorithm>

#include "common/system.h"
#include "optimizer/passes.h"
#include "optimizer/rules/derived_predicates.h"
#include "optimizer/support/joins.h"
#include "optimizer/support/sharing.h"
#include "optimizer/support/simplifier.h"

namespace tiercel {
namespace {

// Without a limit, the conditions would double at each link of a chain of CTEs that are each read twice.
constexpr std::size_t kMaxSharedConditionColumns = 256;

// What the nodes above ask of a node's rows.
struct Demands {
  ExprList conditions;
  ColumnSet not_null;  // A row with a NULL in one of these is dropped further up.
};

void append(ExprList& list, const ExprList& more) {
  for (const ExprPtr& condition : more) append_conjuncts(condition, list);
}

bool is_plain_inner_join(const PlanNode& node) {
  const auto* join = node.as<Join>();
  return join && join->kind == JoinKind::kInner && !join->dependent;
}

class FilterPusher {
 public:
  explicit FilterPusher(OptimizerContext& context)
      : columns_(context.columns),
        memory_(context.memory),
        simplifies_(context.optimizations.enabled("simplify_expressions")),
        derives_(context.optimizations.enabled("derived_predicates")),
        enters_shares_(context.optimizations.enabled("filters_into_shares")),
        strengthens_joins_(context.optimizations.enabled("outer_to_inner_joins")),
        finds_anti_joins_(context.optimizations.enabled("left_to_anti_joins")),
        converts_marks_(context.optimizations.enabled("mark_to_semi_joins")) {}

  // `among_inner_joins` says that the parent is an inner join, which has gathered and derived for this node too.
  void push(PlanPtr& node, Demands demands, bool among_inner_joins = false) {
    check_stack_space();
    if (std::ranges::any_of(demands.conditions, is_constant)) {
      node = make_plan(Values{.columns = available_columns(*node)});
    } else if (auto* filter = node->as<Filter>()) {
      ExprList conditions;
      append(conditions, filter->conditions);
      append(conditions, demands.conditions);
      replace_with_input(node);
      push(node, {std::move(conditions), std::move(demands.not_null)});
    } else if (node->as<Scan>()) {
      push_into_scan(node, demands.conditions);
    } else if (node->as<Project>()) {
      push_through_project(node, std::move(demands));
    } else if (node->as<Join>()) {
      push_into_join(node, std::move(demands), among_inner_joins);
    } else if (node->as<Aggregate>()) {
      push_through_aggregate(node, demands.conditions);
    } else if (node->as<Window>()) {
      push_through_window(node, demands.conditions);
    } else if (node->as<Series>()) {
      push_through_series(node, demands.conditions);
    } else if (node->as<UnionAll>()) {
      push_through_union(node, demands.conditions);
    } else if (node->as<Sort>()) {
      push(node->inputs[0], std::move(demands));
    } else if (const auto* share = node->as<Share>()) {
      push(node->inputs[1], std::move(demands));
      push(node->inputs[0], {take_readers_conditions(*share)});
    } else {
      if (node->as<SharedScan>()) note_reader(*node, demands.conditions);
      for (PlanPtr& input : node->inputs) push(input, {});
      hold(node, std::move(demands.conditions));
    }
  }

 private:
  struct Split {
    ExprList moved;
    ExprList held;
  };

  Split split(const ExprList& conditions, FunctionRef<bool(const ExprPtr&)> can_move,
              const Substitution& substitution = {}) const {
    Split result;
    for (const ExprPtr& condition : conditions) {
      if (can_move(condition)) {
        const ExprPtr moved = rewrite(condition, substitution);
        if (result.held.empty() || !is_pinned(moved, columns_)) {
          append_conjuncts(moved, result.moved);
          continue;
        }
      }
      result.held.push_back(condition);
    }
    return result;
  }

  ExprPtr rewrite(const ExprPtr& condition, const Substitution& substitution) const {
    const ExprPtr result = substitute(condition, substitution);
    return simplifies_ && result != condition ? simplify(result, columns_, memory_) : result;
  }

  static void hold(PlanPtr& node, ExprList conditions) {
    remove_duplicates(conditions);
    add_filter(node, std::move(conditions));
  }

  void push_into_scan(PlanPtr& node, const ExprList& conditions) const {
    if (conditions.empty()) return;
    const ColumnSet scanned = available_set(*node);
    Split parts = split(conditions, [&](const ExprPtr& c) { return uses_any(c, scanned) && uses_only(c, scanned); });
    ExprList& filters = node->as<Scan>()->filters;
    append(filters, parts.moved);
    remove_duplicates(filters);
    hold(node, std::move(parts.held));
  }

  void note_reader(const PlanNode& node, const ExprList& conditions) {
    const SharedScan& reader = *node.as<SharedScan>();
    const ExprPtr wanted = derive_from_disjunction(make_and(conditions), available_set(node), columns_);
    wanted_by_readers_[reader.id].push_back(wanted ? renamed(wanted, definitions_of(reader)) : make_boolean(true));
  }

  // The readers keep their own conditions, so these need only pass every row that one of them does.
  ExprList take_readers_conditions(const Share& share) {
    const auto readers = wanted_by_readers_.extract(share.id);
    if (!readers || !enters_shares_) return {};
    std::size_t size = 0;
    for (const ExprPtr& wanted : readers.mapped()) for_each_column(*wanted, [&](ColumnId) { ++size; });
    ExprList conditions;
    if (size <= kMaxSharedConditionColumns) append_conjuncts(simplify_or(readers.mapped(), columns_), conditions);
    return conditions;
  }

  void push_through_project(PlanPtr& node, Demands demands) {
    const std::vector<Assignment>& assignments = node->as<Project>()->assignments;
    for (const auto& [column, expression] : assignments) {
      if (demands.not_null.contains(column)) demands.not_null.insert_all(strict_columns(expression));
    }
    const Substitution values = demands.conditions.empty() ? Substitution{} : substitution_of(assignments);
    Split parts = split(demands.conditions, [&](const ExprPtr& c) { return can_substitute(c, values); }, values);
    push(node->inputs[0], {std::move(parts.moved), std::move(demands.not_null)});
    hold(node, std::move(parts.held));
  }

  void push_through_aggregate(PlanPtr& node, const ExprList& conditions) {
    const Aggregate& aggregate = *node->as<Aggregate>();
    ColumnSet results;
    ColumnSet exact_keys;
    ColumnSet inexact_keys;
    for (const AggregateOutput& output : aggregate.aggregates) results.insert(output.column);
    for (const auto& [column, key] : aggregate.groups) {
      (equal_means_identical(key->type) ? exact_keys : inexact_keys).insert(column);
    }
    const Substitution keys = substitution_of(aggregate.groups);
    const auto selects_whole_groups = [&](const ExprPtr& condition) {
      return !keys.empty() && !uses_any(condition, results) && !is_volatile(*condition) &&
             (!uses_any(condition, inexact_keys) || as_column_comparison(condition)) && can_substitute(condition, keys);
    };
    Split parts = split(conditions, selects_whole_groups, keys);
    Demands implied;
    for (const ExprPtr& condition : parts.held) imply(condition, exact_keys, implied);
    for (const ExprPtr& condition : split(implied.conditions, selects_whole_groups, keys).moved) {
      if (!is_pinned(condition, columns_)) parts.moved.push_back(condition);
    }
    push(node->inputs[0], {std::move(parts.moved)});
    hold(node, std::move(parts.held));
  }

  void push_through_window(PlanPtr& node, const ExprList& conditions) {
    const ColumnSet keys(node->as<Window>()->partition);
    const auto is_exact = [&](ColumnId column) { return equal_means_identical(columns_[column].type); };
    Split parts = split(conditions, [&](const ExprPtr& condition) {
      return uses_only(condition, keys) && !is_volatile(*condition) &&
             (std::ranges::all_of(columns_of(condition), is_exact) || as_column_comparison(condition));
    });
    push(node->inputs[0], {std::move(parts.moved)});
    hold(node, std::move(parts.held));
  }

  // A row with an empty series is dropped, which guards a pinned condition.
  void push_through_series(PlanPtr& node, const ExprList& conditions) {
    const ColumnSet term(ColumnList{node->as<Series>()->column});
    Split parts = split(conditions, [&](const ExprPtr& c) { return !uses_any(c, term) && !is_pinned(c, columns_); });
    push(node->inputs[0], {std::move(parts.moved)});
    hold(node, std::move(parts.held));
  }

  void push_through_union(PlanPtr& node, const ExprList& conditions) {
    const UnionAll& union_all = *node->as<UnionAll>();
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      Substitution sources;
      for (std::size_t c = 0; c < union_all.columns.size() && !conditions.empty(); ++c) {
        sources.emplace(union_all.columns[c], columns_.reference(union_all.input_columns[i][c]));
      }
      push(node->inputs[i], {split(conditions, [](const ExprPtr&) { return true; }, sources).moved});
    }
  }

  struct Sides {
    ColumnSet left;
    ColumnSet right;
    Demands for_left;
    Demands for_right;
  };

  void push_into_join(PlanPtr& node, Demands demands, bool among_inner_joins) {
    Join& join = *node->as<Join>();
    for (const ExprPtr& condition : demands.conditions) demands.not_null.insert_all(null_rejected_columns(condition));
    if ((strengthens_joins_ && strengthen_outer_join(node, demands.not_null)) ||
        (finds_anti_joins_ && convert_to_anti_join(node, demands.conditions, columns_)) ||
        (converts_marks_ && convert_mark_join(node, demands.conditions))) {
      return push(node, std::move(demands));
    }
    Sides sides{available_set(*node->inputs[0]), available_set(*node->inputs[1])};
    ExprList held;
    if (join.kind == JoinKind::kInner) {
      distribute_inner(*node, demands.conditions, sides, among_inner_joins);
    } else {
      held = distribute_outer(*node, demands.conditions, sides);
    }
    ColumnSet rejected_by_join;
    for (const ExprPtr& condition : join.conditions) rejected_by_join.insert_all(null_rejected_columns(condition));
    extract_keys(join, sides.left, sides.right, columns_);
    if (join.kind == JoinKind::kInner) hold_pinned_conditions(join, held);

    for (std::size_t i = 0; i < 2; ++i) {
      Demands& below = i == 0 ? sides.for_left : sides.for_right;
      if (passes_columns(*node, i)) below.not_null = demands.not_null;
      if (drops_unmatched(join.kind, i)) below.not_null.insert_all(rejected_by_join);
      push(node->inputs[i], std::move(below), is_plain_inner_join(*node));
    }
    hold(node, std::move(held));
  }

  void distribute_inner(PlanNode& node, const ExprList& from_above, Sides& sides, bool among_inner_joins) {
    Join& join = *node.as<Join>();
    ExprList conditions;
    if (!among_inner_joins) gather_inner_conditions(node, conditions);
    append(conditions, take_conditions(join));
    append(conditions, from_above);
    if (derives_ && !among_inner_joins) append(conditions, derive_across_equalities(conditions, conditions, columns_));

    bool overtakes = false;
    for (const ExprPtr& condition : conditions) {
      const bool uses_left = uses_any(condition, sides.left);
      const bool uses_right = uses_any(condition, sides.right);
      const std::size_t input = uses_right ? 1 : 0;
      const bool pinned = is_pinned(condition, columns_);
      if (!(uses_left && uses_right) && (!pinned || (!overtakes && is_key_below(*node.inputs[input], condition)))) {
        (uses_right ? sides.for_right : sides.for_left).conditions.push_back(condition);
        continue;
      }
      overtakes |= pinned;
      join.conditions.push_back(condition);
      imply(condition, sides.left, sides.for_left);
      imply(condition, sides.right, sides.for_right);
    }
    remove_duplicates(join.conditions);
  }

  // Returns the conditions that stay above the join.
  ExprList distribute_outer(PlanNode& node, const ExprList& from_above, Sides& sides) {
    Join& join = *node.as<Join>();
    ExprList held;
    ColumnSet defined;
    for (const NullExtension& extension : join.extensions) defined.insert(extension.output);
    if (join.kind == JoinKind::kMark) defined.insert(join.mark);
    for (const ExprPtr& condition : from_above) {
      const bool moves = join.kind != JoinKind::kFull && !uses_any(condition, defined) &&
                         (!is_pinned(condition, columns_) || is_key_below(*node.inputs[0], condition));
      (moves ? sides.for_left.conditions : held).push_back(condition);
      if (!moves && join.kind != JoinKind::kFull) imply(condition, sides.left, sides.for_left);
    }

    const ExprList conditions = take_conditions(join);
    if (derives_ && drops_unmatched(join.kind, 1)) {
      for (const ExprPtr& derived : derive_across_equalities(conditions, sides.for_left.conditions, columns_)) {
        if (uses_only(derived, sides.right)) sides.for_right.conditions.push_back(derived);
      }
    }
    for (const ExprPtr& condition : conditions) {
      const bool movable = !is_pinned(condition, columns_);
      if (movable && drops_unmatched(join.kind, 1) && !uses_any(condition, sides.left)) {
        sides.for_right.conditions.push_back(condition);
      } else if (movable && drops_unmatched(join.kind, 0) && !uses_any(condition, sides.right)) {
        sides.for_left.conditions.push_back(condition);
      } else {
        join.conditions.push_back(condition);
        if (drops_unmatched(join.kind, 1)) imply(condition, sides.right, sides.for_right);
      }
    }
    return held;
  }

  void imply(const ExprPtr& condition, const ColumnSet& side, Demands& demands) const {
    if (!derives_ || condition->kind != ExpressionKind::kOr) return;
    if (const ExprPtr implied = derive_from_disjunction(condition, side, columns_)) {
      append_conjuncts(implied, demands.conditions);
    }
  }

  // Takes the conditions of the inner joins directly below, so that equalities are seen together however they were
  // spread over ON clauses.
  void gather_inner_conditions(PlanNode& node, ExprList& conditions) const {
    check_stack_space();
    if (!is_plain_inner_join(node)) return;
    for (PlanPtr& input : node.inputs) {
      if (!is_plain_inner_join(*input) || has_pinned_expression(*input, columns_)) continue;
      gather_inner_conditions(*input, conditions);
      append(conditions, take_conditions(*input->as<Join>()));
    }
  }

  // Whether a pinned equality is what joins two tables further down. Held back, it would leave a cross product there.
  static bool is_key_below(const PlanNode& node, const ExprPtr& condition) {
    if (!is_comparison(condition, Comparison::kEqual) || is_volatile(*condition)) return false;
    for (const PlanNode* below = &node; below->as<Join>() && passes_columns(*below, 0);) {
      const ColumnSet left = available_set(*below->inputs[0]);
      const ColumnSet right = available_set(*below->inputs[1]);
      const bool is_inner = is_plain_inner_join(*below);
      if (is_inner && as_join_key(condition, left, right)) return true;
      if (!uses_only(condition, left) && !(is_inner && uses_only(condition, right))) return false;
      below = below->inputs[uses_only(condition, left) ? 0 : 1].get();
    }
    return false;
  }

  // In a filter of their own they leave the join free to be reordered.
  void hold_pinned_conditions(Join& join, ExprList& held) const {
    std::erase_if(join.conditions, [&](const ExprPtr& condition) {
      const bool pinned = is_pinned(condition, columns_);
      if (pinned) held.push_back(condition);
      return pinned;
    });
  }

  bool strengthen_outer_join(PlanPtr& node, const ColumnSet& not_null) const {
    Join& join = *node->as<Join>();
    if (join.kind != JoinKind::kLeft && join.kind != JoinKind::kFull) return false;
    const auto rejected =
        std::ranges::find_if(join.extensions, [&](const NullExtension& e) { return not_null.contains(e.output); });
    if (rejected == join.extensions.end()) return false;
    // The side that is never NULL-extended after all becomes the left one of a full join.
    if (join.kind == JoinKind::kFull && !available_set(*node->inputs[0]).contains(rejected->input)) swap_inputs(*node);
    const std::size_t present = join.kind == JoinKind::kFull ? 0 : 1;
    join.kind = join.kind == JoinKind::kFull ? JoinKind::kLeft : JoinKind::kInner;
    const ColumnSet side = available_set(*node->inputs[present]);
    std::vector<Assignment> aliases = take_extensions(join, side, columns_);
    add_project(node, std::move(aliases));
    return true;
  }

  // NOT IN is an anti join only if its comparison is never NULL.
  bool convert_mark_join(PlanPtr& node, ExprList& conditions) const {
    Join& join = *node->as<Join>();
    if (join.kind != JoinKind::kMark) return false;
    const bool two_valued = !join.mark_condition || !derive_facts(*join.mark_condition, columns_).nullable;
    const auto is_mark = [&](const ExprPtr& e) { return is_column(e) && e->column == join.mark; };
    const auto test = std::ranges::find_if(conditions, [&](const ExprPtr& condition) {
      return is_mark(condition) ||
             (two_valued && condition->kind == ExpressionKind::kNot && is_mark(condition->arguments[0]));
    });
    if (test == conditions.end()) return false;
    const bool wants_match = is_mark(*test);
    conditions.erase(test);
    join.kind = wants_match ? JoinKind::kSemi : JoinKind::kAnti;
    if (join.mark_condition) append_conjuncts(std::exchange(join.mark_condition, nullptr), join.conditions);
    add_project(node, {{join.mark, make_boolean(wants_match)}});
    return true;
  }

  ColumnTable& columns_;
  MemoryPool& memory_;
  bool simplifies_;
  bool derives_;
  bool enters_shares_;
  bool strengthens_joins_;
  bool finds_anti_joins_;
  bool converts_marks_;
  // For each share, what each of its readers so far keeps, in the columns of its definition.
  std::unordered_map<std::uint32_t, ExprList> wanted_by_readers_;
};

}  // namespace

void push_filters(OptimizerContext& context) { FilterPusher(context).push(context.plan.root, {}); }

}  // namespace tiercel
