#include "optimizer/join_order/join_graph.h"

#include <algorithm>

#include "common/system.h"
#include "optimizer/analysis/filter_reach.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

bool any_pinned(const ExprList& conditions, const ColumnTable& columns) {
  return std::ranges::any_of(conditions, [&](const ExprPtr& condition) { return is_pinned(condition, columns); });
}

// Whether the node is a filter or a projection that can move above the joins, and that has joins below it.
bool lies_between_joins(PlanNode& top, const ColumnSet& used_above, const ColumnTable& columns) {
  PlanNode* node = &top;
  ColumnSet used = used_above;
  for (; !node->as<Join>(); node = node->inputs[0].get()) {
    if (const auto* project = node->as<Project>()) {
      for (const auto& [column, expression] : project->assignments) {
        if (used.contains(column) || is_volatile(*expression)) return false;
      }
    } else if (const auto* filter = node->as<Filter>(); filter && !any_pinned(filter->conditions, columns)) {
      for_each_used_column(*node, [&](ColumnId column) { used.insert(column); });
    } else {
      return false;
    }
  }
  return JoinGraph::can_reorder(*node, columns);
}

double unfiltered_rows(const PlanNode& node) {
  const auto* scan = node.as<Scan>();
  return scan ? scan->source->estimated_row_count() : node.estimated_rows;
}

const KeyMember& member_of(const KeyClass& key, std::size_t leaf) {
  return *std::ranges::find(key.members, leaf, &KeyMember::leaf);
}

// A guessed domain is only an upper bound, so the others of its class say more.
void settle_guesses(KeyClass& key) {
  const double least =
      std::ranges::min(key.members, {}, [](const KeyMember& m) { return m.estimate.domain; }).estimate.domain;
  for (KeyMember& member : key.members) {
    if (!member.estimate.guessed) continue;
    member.estimate.domain = least;
    member.estimate.distinct = std::min(member.estimate.distinct, least);
  }
}

}  // namespace

bool JoinGraph::can_reorder(PlanNode& node, const ColumnTable& columns) {
  const auto* join = node.as<Join>();
  if (!join) return false;
  if (join->kind == JoinKind::kInner) return !any_pinned(join->conditions, columns);
  // Further down, a single join would meet rows that other joins now keep from it, and might fail on them.
  return passes_columns(node, 0) && join->kind != JoinKind::kSingle && !has_pinned_expression(node, columns);
}

JoinGraph::JoinGraph(PlanPtr root, const ColumnTable& columns, Estimator& estimator,
                     FunctionRef<void(PlanPtr&)> prepare)
    : columns_(columns), estimator_(estimator) {
  const ColumnSet outputs(root->outputs);
  take_apart(std::move(root), 0, {});
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    prepare(leaves[i].plan);
    describe_leaf(i, outputs);
  }
  for (const ExprPtr& condition : pending_conditions_) add_condition(condition);
  for (KeyClass& key : classes) {
    connect(key.leaves);
    settle_guesses(key);
    for (const KeyMember& member : key.members) {
      if (!filter_targets(*leaves[member.leaf].plan, member.column).empty()) key.filterable |= leaf_bit(member.leaf);
    }
  }
  correct_composite_keys();
}

// `reserved_leaves` counts the inputs that are still to come.
LeafSet JoinGraph::take_apart(PlanPtr node, std::size_t reserved_leaves, ColumnSet used_above) {
  check_stack_space();
  auto* join = node->as<Join>();
  const bool has_room = leaves.size() + reserved_leaves + 2 <= kMaxLeaves;
  if (!has_room || !(join ? can_reorder(*node, columns_) : lies_between_joins(*node, used_above, columns_))) {
    return add_leaf(std::move(node));
  }
  if (auto* project = node->as<Project>()) {
    const LeafSet below = take_apart(std::move(node->inputs[0]), reserved_leaves, std::move(used_above));
    projections.push_back(std::move(project->assignments));
    return below;
  }
  for_each_used_column(*node, [&](ColumnId column) { used_above.insert(column); });
  LeafSet below = take_apart(std::move(node->inputs[0]), reserved_leaves + (join ? 1 : 0), used_above);
  if (join && join->kind != JoinKind::kInner) {
    const LeafSet attached = add_leaf(std::move(node->inputs[1]));
    Leaf& leaf = leaves.back();
    for_each_used_column(*node, [&](ColumnId column) { leaf.required |= leaf_of(column) & below; });
    for_each_defined_column(*node, [&](ColumnId& column) { leaf_by_column_[column] = leaves.size() - 1; });
    if (leaf.required == 0) leaf.required = leaf_bit(first_leaf(below));
    leaf.attachment = std::move(*join);
    return below | attached;
  }
  if (join) below |= take_apart(std::move(node->inputs[1]), reserved_leaves, std::move(used_above));
  for (const ExprPtr& condition : join ? take_conditions(*join) : node->as<Filter>()->conditions) {
    pending_conditions_.push_back(condition);
  }
  return below;
}

LeafSet JoinGraph::add_leaf(PlanPtr node) {
  for (const ColumnId column : node->outputs) leaf_by_column_[column] = leaves.size();
  leaves.push_back({.plan = std::move(node)});
  return leaf_bit(leaves.size() - 1);
}

LeafSet JoinGraph::leaf_of(ColumnId column) const {
  const auto found = leaf_by_column_.find(column);
  return found == leaf_by_column_.end() ? 0 : leaf_bit(found->second);
}

LeafSet JoinGraph::leaves_of(const ExprPtr& expression) const {
  LeafSet set = 0;
  for_each_column(*expression, [&](ColumnId column) { set |= leaf_of(column); });
  return set;
}

void JoinGraph::describe_leaf(std::size_t index, const ColumnSet& outputs) {
  Leaf& leaf = leaves[index];
  const auto weigh = [&](ColumnId column) {
    const ColumnInfo& info = columns_[column];
    leaf.width += info.type.is_string() && !info.facts.dictionary ? 3 : 1;
  };
  for (const ColumnId column : leaf.plan->outputs) {
    if (outputs.contains(column)) weigh(column);
  }
  leaf.row_factor = leaf.plan->estimated_rows;
  if (!leaf.attachment) return;
  for (const NullExtension& extension : leaf.attachment->extensions) weigh(extension.output);
  estimator_.extend_columns(*leaf.attachment);
  leaf.row_factor = estimator_.rows_per_left_row(*leaf.attachment, leaf.plan->estimated_rows);
  connect(leaf.required | leaf_bit(index));
}

void JoinGraph::add_condition(const ExprPtr& condition) {
  const LeafSet used = leaves_of(condition);
  if (used == 0 || (std::has_single_bit(used) && !is_attached(used))) return top_conditions.push_back(condition);
  if (is_comparison(condition, Comparison::kEqual)) {
    const auto one = key_column(condition->arguments[0]);
    const auto other = key_column(condition->arguments[1]);
    if (one && other && add_to_class(*one, *other)) return;
  }
  ExprList earlier;
  for (const GraphCondition& other : conditions) {
    if (other.leaves == used) earlier.push_back(other.expression);
  }
  conditions.push_back({condition, used, estimator_.selectivity(condition, earlier)});
  connect(used);
}

// Returns false if the equality must stay a condition of its own.
bool JoinGraph::add_to_class(ColumnId one, ColumnId other) {
  if (is_attached(leaf_of(one)) || is_attached(leaf_of(other))) return false;
  const auto class_of = [&](ColumnId column) {
    for (std::size_t i = 0; i < classes.size(); ++i) {
      if (std::ranges::count(classes[i].members, column, &KeyMember::column) > 0) return i;
    }
    classes.push_back({{{first_leaf(leaf_of(column)), column, estimator_.of(column)}}, leaf_of(column)});
    return classes.size() - 1;
  };
  const std::size_t kept = class_of(one);
  const std::size_t merged = class_of(other);
  if (kept == merged) return true;
  if ((classes[kept].leaves & classes[merged].leaves) != 0) return false;
  classes[kept].leaves |= classes[merged].leaves;
  for (const KeyMember& member : classes[merged].members) classes[kept].members.push_back(member);
  classes.erase(classes.begin() + static_cast<std::ptrdiff_t>(merged));
  return true;
}

void JoinGraph::connect(LeafSet set) {
  for (LeafSet rest = set; rest != 0; rest &= rest - 1) leaves[first_leaf(rest)].neighbours |= set;
}

// Two leaves that share several keys have no more combinations of them than the smaller has rows.
void JoinGraph::correct_composite_keys() {
  corrections_.resize(leaves.size());
  for (std::size_t later = 0; later < leaves.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const LeafSet pair = leaf_bit(earlier) | leaf_bit(later);
      if (!includes(leaves[later].neighbours, pair)) continue;
      double combinations = 1;
      double largest = 1;
      for (const KeyClass& key : classes) {
        if (!includes(key.leaves, pair)) continue;
        const double domain = std::max(member_of(key, earlier).estimate.domain, member_of(key, later).estimate.domain);
        combinations *= domain;
        largest = std::max(largest, domain);
      }
      const double rows = std::min(unfiltered_rows(*leaves[earlier].plan), unfiltered_rows(*leaves[later].plan));
      const double factor = combinations / std::max(largest, rows);
      if (factor > 1) corrections_[later].push_back({leaf_bit(earlier), factor});
    }
  }
}

double JoinGraph::rows(LeafSet set) const {
  if (std::has_single_bit(set)) return leaves[first_leaf(set)].plan->estimated_rows;
  long double result = 1;  // The product of 64 large tables overflows a double before the keys divide it.
  for (LeafSet rest = set; rest != 0; rest &= rest - 1) {
    result *= leaves[first_leaf(rest)].row_factor;
    for (const Correction& correction : corrections_[first_leaf(rest)]) {
      if (!includes(set, correction.partners)) continue;
      result *= correction.factor;
      break;
    }
  }
  for (const KeyClass& key : classes) {
    if (std::popcount(key.leaves & set) < 2) continue;
    double least = 0;
    for (const KeyMember& member : key.members) {
      if (!includes(set, leaf_bit(member.leaf))) continue;
      result /= member.estimate.domain;
      least = least == 0 ? member.estimate.domain : std::min(least, member.estimate.domain);
    }
    result *= least;
  }
  for (const GraphCondition& condition : conditions) {
    if (includes(set, condition.leaves)) result *= condition.selectivity;
  }
  return static_cast<double>(std::clamp<long double>(result, 1, Estimator::kMaxRows));
}

}  // namespace tiercel
