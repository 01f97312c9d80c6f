// Binds one SELECT. Its plan is, from the leaves up:
// FROM, WHERE, grouping, HAVING, windows, QUALIFY, UNNEST, the subqueries of the items, the items, DISTINCT, ORDER BY.
#include <algorithm>
#include <set>

#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/from_clause.h"
#include "binder/ordering.h"
#include "binder/query.h"
#include "binder/randomness.h"
#include "binder/unnesting.h"
#include "binder/windowing.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

bool has_subquery(const syntax::Expression& expression) {
  return contains_node(expression,
                       [](const syntax::Expression& node) { return node.as<syntax::Subquery>() != nullptr; });
}

bool has_subquery_or_window(const syntax::Expression& expression) {
  return contains_node(expression, [](const syntax::Expression& node) {
    const auto* call = node.as<syntax::Call>();
    return node.as<syntax::Subquery>() || (call && (call->over || call->name.text == "unnest"));
  });
}

class SelectBinder {
 public:
  SelectBinder(const syntax::Select& select, const Environment& environment)
      : select_(select),
        environment_(environment),
        outer_uses_before_(count_outer_uses(environment)),
        from_(bind_from(select.from, environment)),
        items_(select.items, from_.scope, environment.columns()),
        grouping_(environment.columns()),
        windowing_(environment),
        unnesting_(environment),
        binder_(environment, from_.scope, {"WHERE", items_.size()}, &items_, &grouping_) {}

  Relation bind(std::span<const syntax::OrderKey> order_by) {
    apply_sample(from_.plan, select_.sample, environment_);
    const std::set<std::size_t> reused = find_reused_items(order_by);
    const bool filters_by_alias = select_.where && !find_aliases_in(*select_.where, items_.size()).empty();
    if (filters_by_alias) compute_volatile_items(reused);
    if (select_.where) from_.plan = filter_by(std::move(from_.plan), binder_.bind_conjuncts(*select_.where));
    if (!filters_by_alias) compute_volatile_items(reused);
    bind_groups();

    binder_.enter({.name = "SELECT", .after_grouping = true, .windowing = &windowing_, .unnesting = &unnesting_});
    for (std::size_t i = 0; i < items_.size(); ++i) outputs_.push_back({binder_.bind_item(i), items_[i].name});
    output_subqueries_ = binder_.take_subqueries();

    Clause clause{.name = "HAVING", .visible_items = items_.size(), .after_grouping = true, .prefers_aliases = true};
    binder_.enter(clause);
    if (select_.having) having_ = binder_.bind_conjuncts(*select_.having);
    clause.windowing = &windowing_;
    binder_.enter(clause);
    if (select_.qualify) bind_qualify();
    clause.unnesting = &unnesting_;
    binder_.enter(clause);
    const std::vector<SortPosition> keys =
        bind_order_by(order_by, items_.size(), environment_.context().default_null_order,
                      [&](const syntax::Expression& key) { return bind_order_key(key); });
    std::vector<std::size_t> distinct_positions;
    for (const syntax::ExpressionPtr& key : select_.distinct_on) {
      const std::optional<std::size_t> position = ordinal_position(*key, items_.size(), "DISTINCT ON");
      distinct_positions.push_back(position ? *position : bind_order_key(*key));
    }
    std::ranges::move(binder_.take_subqueries(), std::back_inserter(output_subqueries_));

    lift_above_grouping();
    const bool is_correlated = count_outer_uses(environment_) != outer_uses_before_;
    PlanPtr plan = grouping_.aggregate(std::move(from_.plan), is_correlated, *environment_.statement);
    plan = filter_by(std::move(plan), std::move(having_));
    plan = windowing_.compute(std::move(plan), [&](const Expression& used) { return binder_.own_column(used); });
    Relation relation = project(unnesting_.compute(filter_by(std::move(plan), std::move(qualify_))));
    if (!distinct_positions.empty()) {
      keep_first_rows(relation, distinct_positions, keys, environment_);
    } else if (select_.distinct) {
      remove_duplicates(relation, items_.size(), environment_);
    }
    sort_relation(relation, keys);
    unnesting_.spread_structs(relation);
    return relation;
  }

 private:
  struct Output {
    ExprPtr expression;
    std::string name;
  };

  std::set<std::size_t> find_aliases_in(const syntax::Expression& expression, std::size_t visible_items) const {
    std::set<std::size_t> positions;
    contains_node(expression, [&](const syntax::Expression& node) {
      const auto* column = node.as<syntax::ColumnName>();
      if (!column || !items_.find_alias(column->path, visible_items)) return false;
      if (const std::optional<std::size_t> position = alias_named_by(node, visible_items)) positions.insert(*position);
      return false;
    });
    return positions;
  }

  bool is_aggregate_call(const syntax::Expression& node) const {
    const auto* call = node.as<syntax::Call>();
    return call && !call->over && is_aggregate_name(environment_.context().functions, call->name.text);
  }

  // The items whose aliases are used, of those that need only a row of FROM. None if the SELECT groups its rows.
  std::set<std::size_t> find_reused_items(std::span<const syntax::OrderKey> order_by) const {
    if (select_.group_by_all || select_.having || !select_.grouping_sets.empty()) return {};
    std::set<std::size_t> reused;
    std::set<std::size_t> computed_later;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (!items_[i].expression) continue;
      const syntax::Expression& item = *items_[i].expression;
      if (contains_node(item, [&](const syntax::Expression& node) { return is_aggregate_call(node); })) return {};
      std::set<std::size_t> used = find_aliases_in(item, i);
      if (has_subquery_or_window(item) ||
          std::ranges::any_of(used, [&](std::size_t position) { return computed_later.contains(position); })) {
        computed_later.insert(i);
      }
      reused.merge(used);
    }
    for (const syntax::Expression* clause : {select_.where.get(), select_.qualify.get()}) {
      if (clause) reused.merge(find_aliases_in(*clause, items_.size()));
    }
    for (const syntax::OrderKey& key : order_by) {
      const bool is_computed = key.expression && !key.expression->as<syntax::ColumnName>();
      if (is_computed) reused.merge(find_aliases_in(*key.expression, items_.size()));
    }
    std::erase_if(reused, [&](std::size_t position) { return computed_later.contains(position); });
    return reused;
  }

  // An alias is bound again at each use. A volatile item must have one value, so it becomes a column of the input.
  void compute_volatile_items(const std::set<std::size_t>& positions) {
    for (const std::size_t position : positions) {
      const ExprPtr expression = binder_.bind_item(position);
      if (!is_volatile(*expression)) continue;
      SelectItem& item = items_[position];
      item.expression = nullptr;
      item.column = environment_.columns().add(item.name, expression->type);
      from_.plan = make_plan(Project{{{item.column, expression}}}, std::move(from_.plan));
    }
  }

  void bind_groups() {
    binder_.enter({"GROUP BY", items_.size()});
    if (select_.having || !select_.grouping_sets.empty()) grouping_.force();
    if (select_.group_by_all) group_by_all();
    ColumnList groups;
    for (const syntax::ExpressionPtr& key : select_.group_by) groups.push_back(bind_group(*key)->column);
    for (const std::vector<std::size_t>& keys : select_.grouping_sets) {
      ColumnList set;
      for (const std::size_t key : keys) set.push_back(groups[key]);
      grouping_.add_set(std::move(set));
    }
    grouping_.add_input_subqueries(binder_.take_subqueries());
  }

  ExprPtr bind_group(const syntax::Expression& key) {
    if (const std::optional<std::size_t> position = item_named_by(key)) {
      if (!items_[*position].group) group_by_item(*position, binder_.bind_item(*position));
      return items_[*position].group;
    }
    const auto* column = key.as<syntax::ColumnName>();
    return grouping_.add_group(binder_.bind(key), column ? column->path.last() : to_sql(key));
  }

  void bind_qualify() {
    qualify_ = binder_.bind_conjuncts(*select_.qualify);
    if (!windowing_.empty()) return;
    throw Error(ErrorCode::kInvalidQuery, "QUALIFY needs a window function, in itself or in the SELECT list")
        .at(select_.qualify->span);
  }

  void group_by_item(std::size_t position, const ExprPtr& expression) {
    items_[position].group = grouping_.add_group(expression, items_[position].name);
  }

  // Every item that neither aggregates nor is constant.
  void group_by_all() {
    std::vector<bool> aggregates(items_.size());
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const auto is_aggregate = [&](const syntax::Expression& node) -> bool {
        if (is_aggregate_call(node)) return true;
        const std::optional<std::size_t> alias = alias_named_by(node, i);
        return alias && aggregates[*alias];
      };
      aggregates[i] = items_[i].expression && contains_node(*items_[i].expression, is_aggregate);
      if (aggregates[i]) continue;
      const ExprPtr expression = binder_.bind_item(i);
      if (!is_constant(*expression)) group_by_item(i, expression);
    }
  }

  std::optional<std::size_t> alias_named_by(const syntax::Expression& expression, std::size_t visible_items) const {
    const auto* column = expression.as<syntax::ColumnName>();
    if (!column || from_.scope.find(column->path)) return std::nullopt;
    return items_.find_alias(column->path, visible_items);
  }

  std::optional<std::size_t> item_named_by(const syntax::Expression& group) const {
    if (const auto position = ordinal_position(group, items_.size(), "GROUP BY")) return position;
    if (!has_subquery(group)) return alias_named_by(group, items_.size());
    // Two bindings of one subquery are never equal, so the texts are compared.
    const std::string text = to_sql(group);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (items_[i].expression && to_sql(*items_[i].expression) == text) return i;
    }
    return std::nullopt;
  }

  std::size_t bind_order_key(const syntax::Expression& key) {
    const auto* column = key.as<syntax::ColumnName>();
    if (column && column->path.parts.size() == 1) {
      if (const std::optional<std::size_t> position = items_.find_result_name(column->path.last())) return *position;
    }
    outputs_.push_back({binder_.bind(key), to_sql(key)});
    return outputs_.size() - 1;
  }

  void lift_above_grouping() {
    if (select_.group_by_all) {
      for (const Conjunct& conjunct : having_) grouping_.group_by_columns_of(conjunct.condition);
    }
    for (Output& output : outputs_) output.expression = grouping_.lift(output.expression);
    grouping_.lift(output_subqueries_);
    const auto lift = [&](Conjunct& conjunct) {
      conjunct.condition = grouping_.lift(conjunct.condition);
      grouping_.lift(conjunct.subqueries);
    };
    std::ranges::for_each(having_, lift);
    std::ranges::for_each(qualify_, lift);
    windowing_.lift(grouping_);
    unnesting_.lift(grouping_);
    for (const ExprPtr& lent : binder_.lent_after_grouping()) grouping_.lift(lent);
  }

  Relation project(PlanPtr input) {
    Relation relation;
    AssignmentSet computed(environment_.columns());
    for (Output& output : outputs_) {
      const std::optional<ColumnId> column = binder_.own_column(*output.expression);
      relation.columns.push_back(column ? *column : computed.add(output.expression, output.name));
      if (relation.names.size() < items_.size()) relation.names.push_back(std::move(output.name));
    }
    relation.plan = computed.project(join_subqueries(std::move(input), std::move(output_subqueries_)));
    return relation;
  }

  const syntax::Select& select_;
  Environment environment_;
  std::size_t outer_uses_before_;
  FromClause from_;
  SelectList items_;
  Grouping grouping_;
  Windowing windowing_;
  Unnesting unnesting_;
  ExpressionBinder binder_;
  std::vector<Output> outputs_;  // The items, and then the keys of ORDER BY that are none of them.
  std::vector<SubqueryJoin> output_subqueries_;
  std::vector<Conjunct> having_;
  std::vector<Conjunct> qualify_;
};

}  // namespace

Relation bind_select(const syntax::Select& select, std::span<const syntax::OrderKey> order_by,
                     const Environment& environment) {
  // On the heap, to keep the frames of nested subqueries small.
  return std::make_unique<SelectBinder>(select, environment)->bind(order_by);
}

}  // namespace tiercel::binding
