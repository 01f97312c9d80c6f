#include "binder/from_clause.h"

#include <algorithm>
#include <utility>

#include "binder/expression_binder.h"
#include "binder/names.h"
#include "common/system.h"

namespace tiercel::binding {
namespace {

FromClause bind_table(const syntax::Table& table, const Environment& environment);

JoinKind join_kind(syntax::Join::Kind kind) {
  // In the order of syntax::Join::Kind.
  constexpr JoinKind kKinds[] = {JoinKind::kInner, JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                                 JoinKind::kFull,  JoinKind::kSemi,  JoinKind::kAnti};
  return kKinds[static_cast<std::size_t>(kind)];
}

// Joins one more table to what is on its left. Call add_right(), then one of the join_ functions or none, then
// finish().
class JoinBinder {
 public:
  JoinBinder(JoinKind kind, FromClause left, const Environment& environment)
      : environment_(environment), join_{.kind = kind}, left_(std::move(left)), left_size_(left_.scope.size()) {}

  // The table may use the columns on its left, with or without the word LATERAL.
  void add_right(const syntax::Table& table) {
    ExpressionBinder lateral(environment_, left_.scope, {"FROM"});
    right_ = bind_table(table, lateral.inner_environment());
    join_.dependent = !lateral.lent_columns().empty();
    if (join_.dependent && extends_left()) {
      throw Error(ErrorCode::kInvalidQuery, "the right side of a RIGHT or FULL JOIN cannot use columns of the left")
          .at(table.span);
    }
  }

  void add_right(FromClause right) { right_ = std::move(right); }

  void join_on(const syntax::Expression& condition) {
    left_.scope.append(std::exchange(right_.scope, {}));
    ExpressionBinder binder(environment_, left_.scope, {"a join condition"});
    for (Conjunct& conjunct : binder.bind_conjuncts(condition)) {
      if (join_.kind == JoinKind::kInner && (!conjunct.subqueries.empty() || !filters_above_.empty())) {
        filters_above_.push_back(std::move(conjunct));
        continue;
      }
      for (SubqueryJoin& subquery : conjunct.subqueries) attach_to_one_side(std::move(subquery));
      join_.conditions.push_back(std::move(conjunct.condition));
    }
  }

  void join_using(std::span<const syntax::Name> names) {
    for (const syntax::Name& name : names) {
      const std::size_t left = find_using_column(left_.scope, name, "left");
      const std::size_t right = find_using_column(right_.scope, name, "right");
      merged_.push_back({left, left_size_ + right});
      join_.conditions.push_back(with_position(name.span, [&] {
        return make_compare(Comparison::kEqual, reference(left_.scope, left), reference(right_.scope, right));
      }));
    }
  }

  void join_naturally() {
    std::vector<syntax::Name> names;
    for (const ScopeColumn& column : left_.scope.columns()) {
      syntax::Name name{column.name};
      if (column.merged || column.hidden) continue;
      const std::optional<std::size_t> match = right_.scope.find({}, name);
      if (match && !right_.scope.columns()[*match].hidden) names.push_back(std::move(name));
    }
    if (names.empty()) {
      throw Error(ErrorCode::kInvalidQuery, "the sides of this NATURAL JOIN have no column in common")
          .hint("use CROSS JOIN to pair every row with every other");
    }
    join_using(names);
  }

  FromClause finish() {
    Scope scope = std::move(left_.scope);
    scope.append(std::move(right_.scope));
    AssignmentSet merged_values(environment_.columns());
    if (join_.kind == JoinKind::kSemi || join_.kind == JoinKind::kAnti) {
      scope.truncate(left_size_);
    } else {
      extend_with_nulls(scope);
      merge_using_columns(scope, merged_values);
    }
    PlanPtr plan = make_plan(std::move(join_), std::move(left_.plan), std::move(right_.plan));
    return {merged_values.project(filter_by(std::move(plan), std::move(filters_above_))), std::move(scope)};
  }

 private:
  // Positions in the scope of both sides.
  struct MergedColumn {
    std::size_t left;
    std::size_t right;
  };

  bool extends_left() const { return join_.kind == JoinKind::kRight || join_.kind == JoinKind::kFull; }
  bool extends_right() const { return join_.kind == JoinKind::kLeft || join_.kind == JoinKind::kFull; }

  ExprPtr reference(const Scope& scope, std::size_t position) const {
    return environment_.columns().reference(scope.columns()[position].unqualified);
  }

  static std::size_t find_using_column(const Scope& scope, const syntax::Name& name, std::string_view side) {
    if (const std::optional<std::size_t> position = scope.find({}, name)) return *position;
    throw Error(ErrorCode::kUnknownColumn, "column \"{}\" does not exist on the {} side of the join", name.text, side)
        .at(name.span)
        .suggest(closest_name(name.text, scope.column_names()));
  }

  // Only an inner join can test a subquery afterwards. Any other must have its result on one side beforehand.
  void attach_to_one_side(SubqueryJoin subquery) {
    ColumnList used = subquery.correlated;
    if (subquery.join.mark_condition)
      for_each_column(*subquery.join.mark_condition, [&](ColumnId column) { used.push_back(column); });
    const auto uses = [&](const PlanNode& side) {
      const ColumnList available = available_columns(side);
      return std::ranges::find_first_of(used, available) != used.end();
    };
    const bool uses_right = uses(*right_.plan);
    if (uses_right && uses(*left_.plan)) {
      if (extends_left()) {
        throw Error(ErrorCode::kUnsupported,
                    "a subquery that uses both sides of a RIGHT or FULL JOIN is not supported");
      }
      join_.dependent = true;
    }
    PlanPtr& side = uses_right ? right_.plan : left_.plan;
    side = make_plan(std::move(subquery.join), std::move(side), std::move(subquery.plan));
  }

  void extend_with_nulls(Scope& scope) {
    ColumnRenewal renewal(environment_.columns());
    const std::size_t end = extends_right() ? scope.size() : left_size_;
    for (std::size_t i = extends_left() ? 0 : left_size_; i < end; ++i) {
      ScopeColumn& column = scope.columns()[i];
      column.qualified = renewal.renew(column.qualified);
      column.unqualified = renewal.renew(column.unqualified);
    }
    environment_.statement->count_nodes(renewal.pairs().size());
    for (const auto& [renewed, original] : renewal.pairs()) join_.extensions.push_back({renewed, original});
  }

  // The name of a USING column means the side that is never NULL-extended, or else whichever side has a row.
  void merge_using_columns(Scope& scope, AssignmentSet& merged_values) const {
    for (const MergedColumn& pair : merged_) {
      ScopeColumn& left = scope.columns()[pair.left];
      ScopeColumn& right = scope.columns()[pair.right];
      if (right.merged) continue;  // USING named it twice.
      right.merged = true;
      if (join_.kind == JoinKind::kRight) left.unqualified = right.unqualified;
      if (join_.kind != JoinKind::kFull) continue;
      left.unqualified =
          merged_values.add(make_coalesce({reference(scope, pair.left), reference(scope, pair.right)}), left.name);
    }
  }

  Environment environment_;
  Join join_;
  FromClause left_;
  FromClause right_;
  std::size_t left_size_;
  std::vector<MergedColumn> merged_;
  std::vector<Conjunct> filters_above_;
};

FromClause bind_join(const syntax::Join& join, const Environment& environment) {
  const auto binder =
      std::make_unique<JoinBinder>(join_kind(join.kind), bind_table(*join.left, environment), environment);
  binder->add_right(*join.right);
  if (join.condition) {
    binder->join_on(*join.condition);
  } else if (join.natural) {
    binder->join_naturally();
  } else {
    binder->join_using(join.using_columns);
  }
  return binder->finish();
}

// An alias hides the tables inside the parentheses.
FromClause bind_group(const syntax::TableGroup& group, const syntax::Table& table, const Environment& environment) {
  FromClause from = bind_table(*group.table, environment);
  if (table.alias.text.empty()) return from;
  ColumnList columns;
  std::vector<std::string> names;
  for (const ScopeColumn& column : from.scope.columns()) {
    if (column.merged) continue;
    columns.push_back(column.unqualified);
    names.push_back(column.name);
  }
  apply_aliases(names, table.column_aliases);
  make_names_unique(names);
  return {std::move(from.plan), Scope(table.alias.text, columns, std::move(names))};
}

FromClause bind_table(const syntax::Table& table, const Environment& environment) {
  return with_position(table.span, [&] {
    check_stack_space();
    if (const auto* join = std::get_if<syntax::Join>(&table.node)) return bind_join(*join, environment);
    if (const auto* group = std::get_if<syntax::TableGroup>(&table.node)) return bind_group(*group, table, environment);
    return bind_single_table(table, environment);
  });
}

}  // namespace

FromClause join_tables(JoinKind kind, FromClause left, FromClause right, const syntax::Expression* condition,
                       std::span<const syntax::Name> using_columns, const Environment& environment) {
  JoinBinder binder(kind, std::move(left), environment);
  binder.add_right(std::move(right));
  condition ? binder.join_on(*condition) : binder.join_using(using_columns);
  return binder.finish();
}

FromClause bind_from(std::span<const syntax::TablePtr> tables, const Environment& environment) {
  if (tables.empty()) return {make_single_row()};
  FromClause from = bind_table(*tables.front(), environment);
  for (const syntax::TablePtr& table : tables.subspan(1)) {
    const auto binder = std::make_unique<JoinBinder>(JoinKind::kInner, std::move(from), environment);
    binder->add_right(*table);
    from = binder->finish();
  }
  return from;
}

}  // namespace tiercel::binding
