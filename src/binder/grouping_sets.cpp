#include "binder/grouping_sets.h"

#include <algorithm>
#include <map>

#include "binder/plan_builders.h"
#include "expression/aggregate_arguments.h"

namespace tiercel::binding {
namespace {

bool has(const ColumnList& set, ColumnId group) { return std::ranges::binary_search(set, group); }

ExprPtr mask_in(const ColumnList& set, const GroupingMask& mask) {
  std::int64_t bits = 0;
  for (const ColumnId group : mask.groups) bits = bits << 1 | (has(set, group) ? 0 : 1);
  return make_constant(Value::bigint(bits));
}

ExprPtr null_of(const Type& type) { return make_constant(Value::null(type)); }

bool is_mean(const AggregateCall& call) {
  return function_name(call) == "avg" && call.arguments.size() == 1 && !call.distinct && call.type == TypeId::kDouble;
}

// Groups the input once, by all the groups. Each set is then grouped from the smallest result that has its groups, so
// the levels of a rollup shrink one after another.
class Rollup {
 public:
  static bool suits(const Aggregate& aggregate) {
    return std::ranges::all_of(aggregate.aggregates, [](const AggregateOutput& output) {
      return !merge_function(output.call).empty() || is_mean(output.call);
    });
  }

  Rollup(GroupingSets& grouping, StatementState& statement)
      : grouping_(grouping),
        statement_(statement),
        columns_(statement.columns),
        functions_(statement.context.functions) {}

  PlanPtr plan(PlanPtr input) {
    group_input(std::move(input));
    std::vector<ColumnList> by_size = grouping_.sets;
    std::ranges::stable_sort(by_size, std::greater(), &ColumnList::size);
    for (const ColumnList& set : by_size) {
      if (!levels_.contains(set)) add_level(set);
    }
    UnionAll all;
    for (const Assignment& group : grouping_.aggregate.groups) all.columns.push_back(group.column);
    for (const AggregateOutput& output : grouping_.aggregate.aggregates) all.columns.push_back(output.column);
    for (const GroupingMask& mask : grouping_.masks) all.columns.push_back(mask.column);
    PlanPtr plan = make_plan(std::move(all));
    for (const ColumnList& set : grouping_.sets) add_branch(set, *plan);
    return plan;
  }

 private:
  // The result for one set: a column for each of its groups, and then one for each partial aggregate.
  struct Level {
    ColumnList columns;
    PlanPtr plan;  // Until it is used or shared.
    std::optional<std::uint32_t> share;
  };

  ColumnId add_column(const Type& type, ColumnId named_after) { return columns_.add(columns_[named_after].name, type); }

  void group_input(PlanPtr input) {
    Aggregate finest;
    ColumnList set;
    Level level;
    for (const Assignment& group : grouping_.aggregate.groups) {
      set.push_back(group.column);
      level.columns.push_back(add_column(group.expression->type, group.column));
      finest.groups.push_back({level.columns.back(), group.expression});
    }
    for (const auto& [column, call] : grouping_.aggregate.aggregates) {
      for (const std::string_view part : {"sum", "count"}) {
        AggregateCall partial = is_mean(call) ? make_aggregate(functions_, part, call.arguments) : call;
        partial.filter = call.filter;
        merges_.push_back(merge_function(partial));
        level.columns.push_back(add_column(partial.type, column));
        finest.aggregates.push_back({level.columns.back(), std::move(partial)});
        if (!is_mean(call)) break;
      }
    }
    level.plan = make_plan(std::move(finest), std::move(input));
    levels_.emplace(std::move(set), std::move(level));
  }

  void add_level(const ColumnList& set) {
    auto finer = levels_.end();
    for (auto known = levels_.begin(); known != levels_.end(); ++known) {
      if (!std::ranges::includes(known->first, set)) continue;
      if (finer == levels_.end() || known->first.size() < finer->first.size()) finer = known;
    }
    Relation input = read(finer->second);
    Aggregate coarser;
    Level level;
    for (std::size_t i = 0; i < input.columns.size(); ++i) {
      const ExprPtr value = columns_.reference(input.columns[i]);
      if (i >= finer->first.size()) {
        AggregateCall merged = make_aggregate(functions_, merges_[i - finer->first.size()], {value});
        level.columns.push_back(add_column(merged.type, value->column));
        coarser.aggregates.push_back({level.columns.back(), std::move(merged)});
      } else if (has(set, finer->first[i])) {
        level.columns.push_back(add_column(value->type, value->column));
        coarser.groups.push_back({level.columns.back(), value});
      }
    }
    level.plan = make_plan(std::move(coarser), std::move(input.plan));
    levels_.emplace(set, std::move(level));
  }

  Relation read(Level& level) {
    if (!level.share) {
      level.share = static_cast<std::uint32_t>(statement_.shared_plans.size());
      statement_.shared_plans.push_back(std::move(level.plan));
    }
    Relation relation;
    SharedScan scan{*level.share, "grouping set"};
    for (const ColumnId column : level.columns) {
      relation.columns.push_back(add_column(columns_[column].type, column));
      scan.columns.push_back({relation.columns.back(), column});
    }
    relation.plan = make_plan(std::move(scan));
    return relation;
  }

  // `next` steps over the partial aggregates of the call.
  ExprPtr finish(const AggregateCall& call, ColumnList::const_iterator& next) const {
    const ExprPtr partial = make_cast(columns_.reference(*next++), call.type);
    if (is_mean(call)) return make_call(functions_, "/", {partial, make_cast(columns_.reference(*next++), call.type)});
    const Value empty = empty_result(call);
    return empty.is_null() ? partial : make_coalesce({partial, make_constant(empty)});
  }

  void add_branch(const ColumnList& set, PlanNode& union_node) {
    Level& level = levels_.at(set);
    const bool is_only_reader = !level.share && std::ranges::count(grouping_.sets, set) == 1;
    Relation input = is_only_reader ? Relation{std::move(level.plan), level.columns} : read(level);
    ExprList values;
    auto next = input.columns.cbegin();
    for (const Assignment& group : grouping_.aggregate.groups) {
      values.push_back(has(set, group.column) ? columns_.reference(*next++) : null_of(group.expression->type));
    }
    for (const AggregateOutput& output : grouping_.aggregate.aggregates) values.push_back(finish(output.call, next));
    for (const GroupingMask& mask : grouping_.masks) values.push_back(mask_in(set, mask));

    UnionAll& all = *union_node.as<UnionAll>();
    AssignmentSet computed(columns_);
    ColumnList& branch = all.input_columns.emplace_back();
    for (const ExprPtr& value : values) {
      const bool is_column = value->kind == ExpressionKind::kColumn;
      branch.push_back(is_column ? value->column
                                 : computed.add(value, std::string(columns_[all.columns[branch.size()]].name)));
    }
    union_node.inputs.push_back(computed.project(std::move(input.plan)));
  }

  GroupingSets& grouping_;
  StatementState& statement_;
  ColumnTable& columns_;
  const FunctionRegistry& functions_;
  std::map<ColumnList, Level> levels_;
  std::vector<std::string_view> merges_;  // For each partial aggregate.
};

// Pairs each row with each set, blanks the groups that the set lacks, and groups by the set too. This suits any
// aggregate. A set without groups has a row even if the input has none, so then the sets are the outer side of the
// join.
class Expansion {
 public:
  Expansion(GroupingSets& grouping, StatementState& statement)
      : grouping_(grouping), aggregate_(grouping.aggregate), columns_(statement.columns) {}

  PlanPtr plan(PlanPtr input) {
    std::int64_t number = 0;
    sets_.rows.resize(grouping_.sets.size());
    const ExprPtr set_number =
        add_to_sets("set", [&](const ColumnList&) { return make_constant(Value::bigint(number++)); });
    const bool has_empty_set = std::ranges::any_of(grouping_.sets, &ColumnList::empty);
    join_.kind = has_empty_set ? JoinKind::kLeft : JoinKind::kInner;

    for (Assignment& group : aggregate_.groups) {
      const ExprPtr is_in_set = add_to_sets(
          "in set", [&](const ColumnList& set) { return make_constant(Value::boolean(has(set, group.column))); });
      group.expression = make_case({is_in_set, pass_through_join(group.expression), null_of(group.expression->type)});
    }
    const ExprPtr is_real_row = has_empty_set ? pass_through_join(make_constant(Value::boolean(true))) : nullptr;
    for (AggregateOutput& output : aggregate_.aggregates) {
      for (ExprPtr& argument : output.call.arguments) {
        if (argument->kind != ExpressionKind::kConstant)
          argument = pass_through_join(guarded(argument, output.call.filter));
      }
      output.call.filter = output.call.filter ? pass_through_join(output.call.filter) : is_real_row;
    }
    aggregate_.groups.push_back({columns_.add("set", TypeId::kBigInt), set_number});
    for (const GroupingMask& mask : grouping_.masks) {
      aggregate_.groups.push_back(
          {mask.column, add_to_sets("grouping", [&](const ColumnList& set) { return mask_in(set, mask); })});
    }
    ExprList conditions;
    if (has_empty_set) {
      const ExprPtr is_empty =
          add_to_sets("empty set", [](const ColumnList& set) { return make_constant(Value::boolean(set.empty())); });
      conditions.push_back(make_or({is_empty, is_real_row}));
    }
    PlanPtr pairs = make_plan(std::move(join_), make_plan(std::move(sets_)), inputs_.project(std::move(input)));
    if (has_empty_set) pairs = make_plan(Filter{std::move(conditions)}, std::move(pairs));
    return make_plan(std::move(aggregate_), std::move(pairs));
  }

 private:
  ExprPtr add_to_sets(const std::string& name, FunctionRef<ExprPtr(const ColumnList&)> value_in) {
    for (std::size_t i = 0; i < grouping_.sets.size(); ++i) sets_.rows[i].push_back(value_in(grouping_.sets[i]));
    sets_.columns.push_back(columns_.add(name, sets_.rows[0].back()->type));
    return columns_.reference(sets_.columns.back());
  }

  // An argument may fail in a row that FILTER leaves out.
  static ExprPtr guarded(const ExprPtr& argument, const ExprPtr& filter) {
    return filter ? make_case({filter, argument, null_of(argument->type)}) : argument;
  }

  // It is computed once for each row of the input.
  ExprPtr pass_through_join(const ExprPtr& value) {
    const ColumnId computed =
        inputs_.add(value, to_sql(*value, [&](ColumnId column) { return columns_[column].name; }));
    if (join_.kind == JoinKind::kInner) return columns_.reference(computed);
    const std::size_t count = extended_.pairs().size();
    const ColumnId extended = extended_.renew(computed);
    if (extended_.pairs().size() != count) join_.extensions.push_back({extended, computed});
    return columns_.reference(extended);
  }

  GroupingSets& grouping_;
  Aggregate& aggregate_;
  ColumnTable& columns_;
  Values sets_;
  Join join_;
  AssignmentSet inputs_{columns_};
  ColumnRenewal extended_{columns_};
};

}  // namespace

PlanPtr plan_grouping_sets(GroupingSets grouping, PlanPtr input, bool is_correlated, StatementState& statement) {
  const Aggregate& aggregate = grouping.aggregate;
  statement.count_nodes(grouping.sets.size() *
                        (aggregate.groups.size() + aggregate.aggregates.size() + grouping.masks.size()));
  const bool can_roll_up = !is_correlated && Rollup::suits(aggregate) && !aggregate.groups.empty();
  if (can_roll_up && statement.context.settings.is_optimization_enabled("rollup_from_finer")) {
    return Rollup(grouping, statement).plan(std::move(input));
  }
  return Expansion(grouping, statement).plan(std::move(input));
}

}  // namespace tiercel::binding
