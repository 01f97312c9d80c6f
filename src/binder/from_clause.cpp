#include "binder/from_clause.h"

#include <algorithm>
#include <utility>

#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/numbered_rows.h"
#include "binder/randomness.h"
#include "common/system.h"
#include "plan/join_inequality.h"

namespace tiercel::binding {
namespace {

FromClause bind_table(const syntax::Table& table, const Environment& environment);

JoinKind join_kind(syntax::Join::Kind kind) {
  // In the order of syntax::Join::Kind.
  constexpr JoinKind kKinds[] = {JoinKind::kInner, JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                                 JoinKind::kFull,  JoinKind::kSemi,  JoinKind::kAnti, JoinKind::kFull};
  return kKinds[static_cast<std::size_t>(kind)];
}

JoinInequality take_as_of_inequality(ExprList& conditions, const PlanNode& left, const PlanNode& right) {
  const ColumnList left_columns = available_columns(left);
  const ColumnList right_columns = available_columns(right);
  const ExprPtr all = make_and(std::exchange(conditions, {}));
  std::vector<JoinInequality> found;
  for (const ExprPtr& condition : all->kind == ExpressionKind::kAnd ? all->arguments : ExprList{all}) {
    if (std::optional<JoinInequality> inequality = as_join_inequality(condition, left_columns, right_columns)) {
      found.push_back(std::move(*inequality));
    } else {
      conditions.push_back(condition);
    }
  }
  if (found.size() == 1) return found.front();
  throw Error(ErrorCode::kInvalidQuery, "an ASOF JOIN needs exactly one inequality between its sides, but has {}",
              found.size());
}

// Joins one more table to what is on its left. Call add_right(), then one of the join_ functions or none, then
// finish().
class JoinBinder {
 public:
  JoinBinder(JoinKind kind, FromClause left, const Environment& environment, bool as_of = false)
      : environment_(environment),
        kind_(kind),
        as_of_(as_of),
        join_{.kind = kind},
        left_(std::move(left)),
        left_size_(left_.scope.size()) {}

  // The table may use the columns on its left, with or without the word LATERAL.
  void add_right(const syntax::Table& table) {
    ExpressionBinder lateral(environment_, left_.scope, {"FROM"});
    right_ = bind_table(table, lateral.inner_environment());
    join_.dependent = !lateral.lent_columns().empty();
    if (join_.dependent && extends_left()) {
      throw Error(ErrorCode::kInvalidQuery,
                  "the right side of a RIGHT, FULL or POSITIONAL JOIN cannot use columns of the left")
          .at(table.span);
    }
  }

  void add_right(FromClause right) { right_ = std::move(right); }

  void join_on(const syntax::Expression& condition) {
    const auto is_subquery = [](const syntax::Expression& part) { return part.as<syntax::Subquery>() != nullptr; };
    if (extends_left() && (as_of_ || contains_node(condition, is_subquery))) share_right();
    left_.scope.append(std::exchange(right_.scope, {}));
    ExpressionBinder binder(environment_, left_.scope, {"a join condition"});
    for (Conjunct& conjunct : binder.bind_conjuncts(condition)) {
      if (kind_ == JoinKind::kInner && !as_of_ && (!conjunct.subqueries.empty() || !filters_above_.empty())) {
        filters_above_.push_back(std::move(conjunct));
        continue;
      }
      for (SubqueryJoin& subquery : conjunct.subqueries) attach_to_one_side(std::move(subquery));
      join_.conditions.push_back(std::move(conjunct.condition));
    }
  }

  void join_using(std::span<const syntax::Name> names) {
    if (extends_left() && as_of_) share_right();
    for (const syntax::Name& name : names) {
      const Comparison comparison = as_of_ && &name == &names.back() ? Comparison::kGreaterEqual : Comparison::kEqual;
      const std::size_t left = find_using_column(left_.scope, name, "left");
      const std::size_t right = find_using_column(right_.scope, name, "right");
      merged_.push_back({left, left_size_ + right});
      join_.conditions.push_back(with_position(name.span, [&] {
        return make_compare(comparison, reference(left_.scope, left), reference(right_.scope, right));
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

  void join_by_position() {
    const ColumnId left = add_window(left_.plan, "row_number", {}, {}, environment_);
    const ColumnId right = add_window(right_.plan, "row_number", {}, {}, environment_);
    join_.conditions.push_back(equate(left, right));
  }

  FromClause finish() {
    Scope scope = std::move(left_.scope);
    scope.append(std::move(right_.scope));
    AssignmentSet merged_values(environment_.columns());
    if (as_of_) match_nearest();
    if (shared_right_ && (as_of_ || join_.dependent)) rejoin_right(scope);
    if (kind_ == JoinKind::kSemi || kind_ == JoinKind::kAnti) {
      scope.truncate(left_size_);
    } else {
      extend_with_nulls(scope);
      merge_using_columns(scope, merged_values);
    }
    PlanPtr plan = make_plan(std::move(join_), std::move(left_.plan), std::move(right_.plan));
    if (shared_right_) plan = shared_right_->define_above(std::move(plan));
    return {merged_values.project(filter_by(std::move(plan), std::move(filters_above_))), std::move(scope)};
  }

 private:
  // Positions in the scope of both sides.
  struct MergedColumn {
    std::size_t left;
    std::size_t right;
  };

  bool extends_left() const { return kind_ == JoinKind::kRight || kind_ == JoinKind::kFull; }
  bool extends_right() const {
    return join_.kind == JoinKind::kLeft || join_.kind == JoinKind::kFull || join_.kind == JoinKind::kAsOf;
  }

  ExprPtr equate(ColumnId left, ColumnId right) const {
    const ColumnTable& columns = environment_.columns();
    return make_compare(Comparison::kEqual, columns.reference(left), columns.reference(right));
  }

  ColumnId extend(ColumnId column) {
    ColumnTable& columns = environment_.columns();
    join_.extensions.push_back({columns.add(columns[column].name, columns[column].type), column});
    return join_.extensions.back().output;
  }

  // A semi or an anti join asks only whether there is a match. An inner one is a left one without its unmatched rows.
  void match_nearest() {
    ExprList others = join_.conditions;
    JoinInequality nearest = take_as_of_inequality(others, *left_.plan, *right_.plan);
    if (kind_ == JoinKind::kSemi || kind_ == JoinKind::kAnti) return;
    join_.kind = JoinKind::kAsOf;
    join_.conditions = std::move(others);
    join_.nearest = std::move(nearest);
    if (kind_ != JoinKind::kInner) return;
    AssignmentSet marker(environment_.columns());
    const ColumnId matched = extend(marker.add(make_constant(Value::boolean(true)), "matched"));
    right_.plan = marker.project(std::move(right_.plan));
    filters_above_.push_back({make_not(make_is_null(environment_.columns().reference(matched)))});
  }

  void share_right() {
    shared_right_.emplace(std::move(right_.plan), right_.scope.columns(), environment_);
    right_.plan = shared_right_->scan(right_.scope.columns());
  }

  // ASOF and dependent joins cannot keep unmatched right rows. So they find only the number of each row's match, and a
  // second join on that number brings in the right rows.
  void rejoin_right(Scope& scope) {
    if (!as_of_) join_.kind = JoinKind::kLeft;
    const ColumnId match = extend(shared_right_->number());
    left_.plan = make_plan(std::exchange(join_, {.kind = kind_}), std::move(left_.plan), std::move(right_.plan));
    right_.plan = shared_right_->scan(scope.columns().subspan(left_size_));
    join_.conditions.push_back(equate(match, shared_right_->number()));
  }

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
    if (uses_right && uses(*left_.plan)) join_.dependent = true;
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
      if (kind_ == JoinKind::kRight) left.unqualified = right.unqualified;
      if (kind_ != JoinKind::kFull) continue;
      left.unqualified =
          merged_values.add(make_coalesce({reference(scope, pair.left), reference(scope, pair.right)}), left.name);
    }
  }

  Environment environment_;
  JoinKind kind_;  // As written.
  bool as_of_;
  Join join_;
  FromClause left_;
  FromClause right_;
  std::size_t left_size_;
  std::vector<MergedColumn> merged_;
  std::vector<Conjunct> filters_above_;
  std::optional<NumberedRows> shared_right_;
};

FromClause bind_join(const syntax::Join& join, const Environment& environment) {
  const auto binder =
      std::make_unique<JoinBinder>(join_kind(join.kind), bind_table(*join.left, environment), environment, join.as_of);
  binder->add_right(*join.right);
  if (join.kind == syntax::Join::Kind::kPositional) {
    binder->join_by_position();
  } else if (join.condition) {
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
    if (column.merged || column.hidden) continue;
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
    const auto* group = std::get_if<syntax::TableGroup>(&table.node);
    FromClause from = group ? bind_group(*group, table, environment) : bind_single_table(table, environment);
    apply_sample(from.plan, table.sample, environment);
    return from;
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
