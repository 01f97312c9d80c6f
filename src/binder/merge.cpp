// Binds MERGE, as one query: the source joined to the target, the number of the first clause that applies to each row,
// and for each value that some clause gives, a CASE over that number.
#include <algorithm>
#include <map>
#include <utility>

#include "binder/changes.h"
#include "binder/expression_binder.h"
#include "binder/table_rules.h"

namespace tiercel::binding {
namespace {

using Match = syntax::MergeClause::Match;
using Action = syntax::MergeClause::Action;

ExprPtr action_constant(RowAction action) {
  return make_constant(Value::integral(TypeId::kTinyInt, static_cast<Int128>(action)));
}

ExprPtr number_constant(std::size_t number) { return make_constant(Value::bigint(static_cast<std::int64_t>(number))); }

// A CASE in the making.
class Choices {
 public:
  void add(ExprPtr condition, ExprPtr value) {
    arguments_.push_back(std::move(condition));
    arguments_.push_back(std::move(value));
  }
  bool empty() const { return arguments_.empty(); }
  std::size_t size() const { return arguments_.size() / 2; }
  ExprPtr otherwise(ExprPtr value) {
    arguments_.push_back(std::move(value));
    return make_case(std::move(arguments_));
  }

 private:
  ExprList arguments_;
};

class MergeBinder {
 public:
  MergeBinder(const syntax::Merge& merge, const ChangeSite& site)
      : merge_(merge), site_(site), columns_(site.environment.columns()), table_(*site.target.entry) {}

  ChangePlan bind() {
    join_sides();
    const ExprPtr number = number_clauses();
    for (std::size_t i = 0; i < merge_.clauses.size(); ++i) {
      const syntax::MergeClause& clause = merge_.clauses[i];
      const ExprPtr applies = make_compare(Comparison::kEqual, number, number_constant(i + 1));
      with_position(clause.span, [&] { bind_action(clause, applies); });
    }
    return finish();
  }

 private:
  bool has_clause(Match match) const {
    return std::ranges::count(merge_.clauses, match, &syntax::MergeClause::match) > 0;
  }

  void join_sides() {
    FromClause source = bind_from({&merge_.source, 1}, site_.environment);
    // NULL after the join where the source has no row. No name can reach it.
    AssignmentSet marker(columns_);
    source.scope.add_hidden({}, {}, marker.add(make_constant(Value::boolean(true)), "in_source"));
    source.plan = marker.project(std::move(source.plan));
    FromClause target = bind_target_table(site_.target, site_.change.alias, site_.environment);
    source_ = source.scope;
    target_ = target.scope;

    const bool keeps_source = has_clause(Match::kOnlySource);
    const JoinKind kind = has_clause(Match::kOnlyTarget) ? (keeps_source ? JoinKind::kFull : JoinKind::kRight)
                                                         : (keeps_source ? JoinKind::kLeft : JoinKind::kInner);
    FromClause joined = join_tables(kind, std::move(source), std::move(target), merge_.condition.get(),
                                    merge_.using_columns, site_.environment);
    plan_ = std::move(joined.plan);
    both_ = std::move(joined.scope);
    adopt_joined_columns(source_, 0);
    adopt_joined_columns(target_, source_.size());
  }

  void adopt_joined_columns(Scope& side, std::size_t first) const {
    for (std::size_t i = 0; i < side.size(); ++i) {
      side.columns()[i].qualified = side.columns()[i].unqualified = both_.columns()[first + i].qualified;
    }
  }

  const Scope& scope_of(Match match) const {
    if (match == Match::kBoth) return both_;
    return match == Match::kOnlySource ? source_ : target_;
  }

  ExprPtr last_column(const Scope& side) const { return columns_.reference(side.columns().back().qualified); }
  ExprPtr row_id() const { return last_column(target_); }

  ExprPtr matches(Match match) const {
    const ExprPtr only_source = make_is_null(row_id());
    const ExprPtr only_target = make_is_null(last_column(source_));
    if (match == Match::kBoth) return make_and({make_not(only_source), make_not(only_target)});
    return match == Match::kOnlySource ? only_source : only_target;
  }

  // From 1, and 0 where none applies.
  ExprPtr number_clauses() {
    Choices numbers;
    for (std::size_t i = 0; i < merge_.clauses.size(); ++i) {
      const syntax::MergeClause& clause = merge_.clauses[i];
      ExprList conditions = {matches(clause.match)};
      if (clause.condition) {
        ExpressionBinder binder(site_.environment, scope_of(clause.match), {"WHEN"});
        conditions.push_back(make_cast(binder.bind(*clause.condition), TypeId::kBoolean));
        plan_ = join_subqueries(std::move(plan_), binder.take_subqueries());
      }
      numbers.add(make_and(std::move(conditions)), number_constant(i + 1));
    }
    AssignmentSet computed(columns_);
    const ColumnId number = computed.add(numbers.otherwise(number_constant(0)), "clause");
    plan_ = computed.project(std::move(plan_));
    return columns_.reference(number);
  }

  void bind_action(const syntax::MergeClause& clause, const ExprPtr& applies) {
    ExpressionBinder binder(site_.environment, scope_of(clause.match), {"MERGE"});
    RowAction action = RowAction::kNothing;
    if (clause.action == Action::kInsert) {
      action = RowAction::kInsert;
      add_values(inserted_, with_defaults(bind_values(clause, binder)), applies);
    } else if (clause.action == Action::kUpdate) {
      action = RowAction::kUpdate;
      add_values(updated_, bind_values(clause, binder), applies);
    } else if (clause.action == Action::kDelete) {
      action = RowAction::kDelete;
      deletes_ = true;
    } else if (clause.action == Action::kError) {
      action = RowAction::kFail;
      messages_.add(applies, bind_message(clause, binder));
    }
    actions_.add(applies, action_constant(action));
    plan_ = join_subqueries(std::move(plan_), binder.take_subqueries());
  }

  static void add_values(std::map<std::size_t, Choices>& choices, const ColumnValues& given, const ExprPtr& applies) {
    for (std::size_t i = 0; i < given.columns.size(); ++i) choices[given.columns[i]].add(applies, given.values[i]);
  }

  ColumnValues bind_values(const syntax::MergeClause& clause, ExpressionBinder& binder) const {
    if (clause.copy != syntax::MergeClause::Copy::kNo) return copy_source(clause);
    if (clause.action == Action::kUpdate) return bind_assignments(clause.assignments, binder, site_);
    if (clause.values.empty()) return {};
    ColumnValues given{choose_columns(clause.columns, table_)};
    check_value_count(given.columns.size(), clause.values.size(), table_, clause.span);
    for (std::size_t i = 0; i < clause.values.size(); ++i) {
      given.values.push_back(bind_value(*clause.values[i], given.columns[i], binder, site_));
    }
    return given;
  }

  ColumnValues copy_source(const syntax::MergeClause& clause) const {
    if (clause.match == Match::kOnlyTarget) {
      throw Error(ErrorCode::kInvalidQuery, "WHEN NOT MATCHED BY SOURCE has no row of the source to copy");
    }
    std::vector<syntax::Name> names;
    ColumnValues given;
    for (const ScopeColumn& column : source_.columns()) {
      if (column.hidden || column.merged) continue;
      if (clause.copy == syntax::MergeClause::Copy::kByName) names.push_back({column.name, clause.span});
      given.values.push_back(columns_.reference(column.unqualified));
    }
    given.columns = choose_columns(names, table_);
    check_value_count(given.columns.size(), given.values.size(), table_, clause.span);
    for (std::size_t i = 0; i < given.values.size(); ++i) {
      given.values[i] = make_cast(given.values[i], site_.columns()[given.columns[i]].type);
    }
    return given;
  }

  ColumnValues with_defaults(const ColumnValues& given) const {
    ColumnValues all{choose_columns({}, table_), ExprList(site_.columns().size())};
    for (std::size_t i = 0; i < given.columns.size(); ++i) all.values[given.columns[i]] = given.values[i];
    for (const std::size_t column : all.columns) {
      ExprPtr& value = all.values[column];
      if (!value) value = bind_default(site_.target, column, *site_.environment.statement);
    }
    return all;
  }

  ExprPtr bind_message(const syntax::MergeClause& clause, ExpressionBinder& binder) const {
    const auto text = [](std::string value) { return make_constant(Value::varchar(std::move(value))); };
    const std::string heading = "MERGE met its error condition " + clause.heading;
    if (!clause.message) return text(heading);
    return make_call(site_.environment.context().functions, "concat",
                     {text(heading + ": "), make_cast(binder.bind(*clause.message), TypeId::kVarchar)});
  }

  ExprPtr null_of(std::size_t column) const { return make_constant(Value::null(site_.columns()[column].type)); }

  ChangePlan finish() {
    MergeRows merge;
    ExprList values = {actions_.otherwise(action_constant(RowAction::kNothing))};
    if (!messages_.empty()) {
      merge.routes.push_back({RowAction::kFail, 1});
      values.push_back(messages_.otherwise(make_constant(Value::null(TypeId::kVarchar))));
    }
    if (!updated_.empty()) {
      merge.routes.push_back({RowAction::kUpdate, 1 + updated_.size()});
      values.push_back(row_id());
    }
    const auto update_count = std::ranges::count(merge_.clauses, Action::kUpdate, &syntax::MergeClause::action);
    for (auto& [column, choices] : updated_) {
      merge.update.columns.push_back(column);
      // The old value is read only if some UPDATE leaves this column alone.
      const bool is_always_set = std::cmp_equal(choices.size(), update_count);
      values.push_back(
          choices.otherwise(is_always_set ? null_of(column) : columns_.reference(target_.columns()[column].qualified)));
    }
    if (deletes_) {
      merge.routes.push_back({RowAction::kDelete, 1});
      values.push_back(row_id());
    }
    if (!inserted_.empty()) merge.routes.push_back({RowAction::kInsert, inserted_.size()});
    for (auto& [column, choices] : inserted_) values.push_back(choices.otherwise(null_of(column)));
    return {std::move(merge), finish_rows(std::move(plan_), values, site_)};
  }

  const syntax::Merge& merge_;
  const ChangeSite& site_;
  ColumnTable& columns_;
  const CatalogEntry& table_;

  PlanPtr plan_;
  // What each kind of clause sees. The last column of a side is NULL where the side has no row.
  Scope both_;
  Scope source_;
  Scope target_;

  Choices actions_;
  Choices messages_;
  std::map<std::size_t, Choices> updated_;  // By column.
  std::map<std::size_t, Choices> inserted_;
  bool deletes_ = false;
};

}  // namespace

ChangePlan bind_change(const syntax::Merge& merge, const ChangeSite& site) { return MergeBinder(merge, site).bind(); }

}  // namespace tiercel::binding
