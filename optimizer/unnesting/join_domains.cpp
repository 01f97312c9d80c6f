// Removes any dependent join, after Neumann and Kemper, "Unnesting Arbitrary Queries":
//
//   L depjoin R  =>  L join(L.c IS NOT DISTINCT FROM D.c) (D depjoin R),  where D = DISTINCT c FROM L
//
// The domain D moves down R, and every node on the way carries its columns, until what lies below uses no outer column
// and an ordinary join will do. L is shared between its own rows and the domain. Inner subqueries go first, and treat
// columns from further out as constants.
#include <algorithm>

#include "common/system.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"
#include "optimizer/support/sharing.h"
#include "optimizer/unnesting/correlation.h"

namespace tiercel {
namespace {

constexpr const char* kOuterRowsName = "outer rows";

class DomainJoiner {
 public:
  DomainJoiner(const Correlation& correlation, std::uint32_t share_id, ColumnTable& columns)
      : correlation_(correlation), outer_(correlation.columns().to_list()), share_id_(share_id), columns_(columns) {}

  void unnest(PlanPtr& node) {
    PlanPtr definition = detach_definition(node->inputs[0], share_id_, kOuterRowsName, columns_);
    definitions_ = definitions_of(*node->inputs[0]->as<SharedScan>());
    Join& join = *node->as<Join>();
    equate(join, outer_, push(node->inputs[1]));
    extract_keys(*node, columns_);
    node = make_plan(Share{share_id_}, std::move(definition), std::move(node));
  }

 private:
  // Makes the node yield its rows for every value of the domain. Returns the columns that hold that value.
  ColumnList push(PlanPtr& node) {
    check_stack_space();
    if (!correlation_.affects(*node)) {
      ColumnList domain;
      node = make_plan(Join{}, std::move(node), make_domain(domain));
      return domain;
    }
    if (node->as<Join>()) return push_into_join(node);
    if (node->as<UnionAll>()) return push_into_union(*node);
    if (node->as<Recursion>()) return push_into_recursion(*node);
    if (auto* working = node->as<WorkingScan>()) return append_round_columns(working->columns);
    if (const auto* share = node->as<Share>()) {
      if (correlation_.affects(*node->inputs[0])) shared_domains_[share->id] = push(node->inputs[0]);
      return push(node->inputs[1]);
    }
    if (auto* shared = node->as<SharedScan>()) {
      const ColumnList& definitions = shared_domains_.at(shared->id);
      const ColumnList domain = new_columns();
      for (std::size_t i = 0; i < domain.size(); ++i) shared->columns.push_back({domain[i], definitions[i]});
      return domain;
    }
    const ColumnList domain = push(node->inputs[0]);
    bind_outer_columns(*node, domain);
    if (node->as<Aggregate>()) return group_by_domain(node, domain);
    if (node->as<Limit>()) limit_each_value(*node, domain);
    if (auto* window = node->as<Window>())
      window->partition.insert(window->partition.begin(), domain.begin(), domain.end());
    return domain;
  }

  // Sorting is stable, so the rows of one value keep the order that they had.
  static void limit_each_value(PlanNode& limit_node, const ColumnList& domain) {
    PlanPtr& input = limit_node.inputs[0];
    if (!input->as<Sort>()) input = make_plan(Sort{}, std::move(input));
    std::vector<SortKey>& keys = input->as<Sort>()->keys;
    for (const ColumnId column : domain) {
      keys.insert(keys.begin(), {column});
      limit_node.as<Limit>()->partition.push_back(column);
    }
  }

  ColumnList push_into_join(PlanPtr& node) {
    Join& join = *node->as<Join>();
    const bool is_full = join.kind == JoinKind::kFull;
    const bool into_right = is_full || join.nearest || correlation_.affects(*node->inputs[1]);
    const bool into_left = !into_right || join.kind != JoinKind::kInner || correlation_.affects(*node->inputs[0]);
    const ColumnList left = into_left ? push(node->inputs[0]) : ColumnList{};
    const ColumnList right = into_right ? push(node->inputs[1]) : ColumnList{};
    if (join.nearest) join.nearest->right = renamed(join.nearest->right, outer_to(right));
    bind_outer_columns(*node, into_left ? left : right);
    if (into_left && into_right) equate(join, left, right);
    extract_keys(*node, columns_);
    if (!is_full) return into_left ? left : right;

    const ColumnList domain = new_columns();
    std::vector<Assignment> either_side;
    for (std::size_t i = 0; i < domain.size(); ++i) {
      ExprList sides;
      for (const ColumnId side : {left[i], right[i]}) {
        join.extensions.push_back({nullable_copy(columns_, side), side});
        sides.push_back(columns_.reference(join.extensions.back().output));
      }
      either_side.push_back({domain[i], make_coalesce(std::move(sides))});
    }
    add_project(node, std::move(either_side));
    return domain;
  }

  ColumnList push_into_operand(PlanPtr& operand, ColumnList& passed) {
    const ColumnList domain = push(operand);
    for (std::size_t c = 0; c < domain.size(); ++c) std::ranges::replace(passed, outer_[c], domain[c]);
    passed.insert(passed.end(), domain.begin(), domain.end());
    return domain;
  }

  // All values of the domain go through their rounds together. One whose rounds have ended must get no more rows.
  ColumnList push_into_recursion(PlanNode& node) {
    Recursion& recursion = *node.as<Recursion>();
    PlanPtr& step = node.inputs[1];
    const bool ends_by_itself = needs_working_rows(*step, recursion.id);
    push_into_operand(node.inputs[0], recursion.rounds.input_columns[0]);
    const ColumnList step_domain = push_into_operand(step, recursion.rounds.input_columns[1]);
    if (!ends_by_itself) {
      WorkingScan working{recursion.id, recursion.name};
      for (const ColumnId column : recursion.rounds.columns) working.columns.push_back(column_without_facts(column));
      Join still_running{.kind = JoinKind::kSemi};
      equate(still_running, step_domain, append_round_columns(working.columns));
      step = make_plan(std::move(still_running), std::move(step), make_plan(std::move(working)));
      extract_keys(*step, columns_);
    }
    return append_round_columns(recursion.rounds.columns);
  }

  // Whether the node is sure to yield nothing after an empty round.
  static bool needs_working_rows(const PlanNode& node, std::uint32_t id) {
    check_stack_space();
    if (const auto* working = node.as<WorkingScan>()) return working->id == id;
    const auto* join = node.as<Join>();
    if (!node.as<Filter>() && !node.as<Project>() && !(join && join->kind == JoinKind::kInner)) return false;
    return std::ranges::any_of(node.inputs, [&](const PlanPtr& input) { return needs_working_rows(*input, id); });
  }

  ColumnId column_without_facts(ColumnId like) { return columns_.add(columns_[like].name, columns_[like].type); }

  ColumnList append_round_columns(ColumnList& columns) {
    ColumnList domain;
    for (const ColumnId column : outer_) domain.push_back(column_without_facts(column));
    columns.insert(columns.end(), domain.begin(), domain.end());
    return domain;
  }

  ColumnList push_into_union(PlanNode& node) {
    UnionAll& union_all = *node.as<UnionAll>();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) push_into_operand(node.inputs[i], union_all.input_columns[i]);
    const ColumnList domain = new_columns();
    union_all.columns.insert(union_all.columns.end(), domain.begin(), domain.end());
    return domain;
  }

  ColumnList group_by_domain(PlanPtr& node, const ColumnList& input_domain) {
    Aggregate& aggregate = *node->as<Aggregate>();
    const bool had_groups = !aggregate.groups.empty();
    const ColumnList grouped = new_columns();
    for (std::size_t i = 0; i < grouped.size(); ++i) {
      aggregate.groups.push_back({grouped[i], columns_.reference(input_domain[i])});
    }
    if (had_groups) return grouped;
    // Without groups it had a row even for a value that selects nothing.
    ColumnList domain;
    PlanPtr all_values = make_domain(domain);
    node = join_with_empty_groups(std::move(all_values), std::move(node), equalities(domain, grouped), columns_);
    return domain;
  }

  PlanPtr make_domain(ColumnList& domain) {
    domain = new_columns();
    const ColumnList scanned = new_columns();
    SharedScan rows{.id = share_id_, .name = kOuterRowsName};
    Aggregate distinct;
    for (std::size_t i = 0; i < outer_.size(); ++i) {
      rows.columns.push_back({scanned[i], definitions_.at(outer_[i])});
      distinct.groups.push_back({domain[i], columns_.reference(scanned[i])});
    }
    return make_plan(std::move(distinct), make_plan(std::move(rows)));
  }

  ColumnList new_columns() {
    ColumnList copies;
    for (const ColumnId column : outer_) copies.push_back(copy_column(columns_, column));
    return copies;
  }

  Renaming outer_to(const ColumnList& domain) const {
    Renaming renaming;
    for (std::size_t i = 0; i < outer_.size(); ++i) renaming.emplace(outer_[i], domain[i]);
    return renaming;
  }

  void bind_outer_columns(PlanNode& node, const ColumnList& domain) const {
    rename_used_columns(node, outer_to(domain));
  }

  ExprList equalities(const ColumnList& left, const ColumnList& right) const {
    ExprList conditions;
    for (std::size_t i = 0; i < left.size(); ++i) {
      const Comparison comparison = columns_[outer_[i]].facts.nullable ? Comparison::kNotDistinct : Comparison::kEqual;
      conditions.push_back(make_compare(comparison, columns_.reference(left[i]), columns_.reference(right[i])));
    }
    return conditions;
  }

  void equate(Join& join, const ColumnList& left, const ColumnList& right) const {
    ExprList conditions = equalities(left, right);
    for (ExprPtr& condition : take_conditions(join)) conditions.push_back(std::move(condition));
    join.conditions = std::move(conditions);
  }

  const Correlation& correlation_;
  ColumnList outer_;
  std::uint32_t share_id_;
  ColumnTable& columns_;
  Renaming definitions_;
  std::unordered_map<std::uint32_t, ColumnList> shared_domains_;
};

}  // namespace

void join_domains(OptimizerContext& context) {
  std::uint32_t next_share_id = first_free_share_id(context.plan.root);
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    auto* join = node->as<Join>();
    if (!join || !join->dependent) return;
    const Correlation correlation(*node);
    join->dependent = false;
    if (!correlation.affects(*node->inputs[1])) return;
    DomainJoiner(correlation, next_share_id++, context.columns).unnest(node);
    context.has_domain_joins = true;
  });
}

}  // namespace tiercel
