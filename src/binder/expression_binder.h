// Binds the expressions of one level of a query: a SELECT, the ON of a join, a VALUES list.
//
// A name is looked up in the level's scope, then among its aliases, and then at the levels around it. An outer level
// lends the column, and by that learns that the subquery it is binding is correlated. A subquery leaves a join behind,
// which the caller takes and puts below the node that evaluates the expression.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "binder/environment.h"
#include "binder/grouping.h"
#include "binder/plan_builders.h"
#include "binder/scope.h"
#include "binder/select_list.h"

namespace tiercel::binding {

class Unnesting;
class Windowing;
struct WindowKeys;

struct Clause {
  std::string_view name;           // For messages: "WHERE".
  std::size_t visible_items = 0;   // How many items of the SELECT list, from the first, lend their aliases.
  bool after_grouping = false;     // So it may have aggregates.
  bool prefers_aliases = false;    // To a column of the same name that is not grouped.
  Windowing* windowing = nullptr;  // If it may have window functions.
  Unnesting* unnesting = nullptr;  // If it may have UNNEST.
};

class ExpressionBinder {
 public:
  // Only a SELECT has `items` and `grouping`.
  ExpressionBinder(const Environment& environment, const Scope& scope, Clause clause, const SelectList* items = nullptr,
                   Grouping* grouping = nullptr);
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;

  void enter(Clause clause) { clause_ = clause; }

  ExprPtr bind(const syntax::Expression& expression);
  ExprPtr bind_item(std::size_t position);
  std::vector<Conjunct> bind_conjuncts(const syntax::Expression& condition);
  std::vector<SubqueryJoin> take_subqueries();

  // For a query inside this level.
  Environment inner_environment();
  // Every column that inner levels have used so far, with repeats.
  const ColumnList& lent_columns() const { return lent_columns_; }
  // Those of their uses that came after grouping, for Grouping::lift() to check.
  const ExprList& lent_after_grouping() const { return lent_after_grouping_; }
  // Grows whenever `level` or one around it lends a column.
  static std::size_t count_loans(const ExpressionBinder* level);
  bool is_correlated() const { return !borrowed_columns_.empty(); }
  // The column that the expression is, if it is one and does not belong to an outer level.
  std::optional<ColumnId> own_column(const Expression& expression) const;
  // Whether this level or one around it has the name.
  bool can_resolve(const syntax::Path& path) { return level_of(path) != nullptr; }

 private:
  using Syntax = const syntax::Expression&;

  // expression_binder.cpp
  ExprList bind_arguments(Syntax expression);
  ExprPtr bind_repeated(Syntax expression, std::size_t use_count);
  ExprPtr bind_node(const syntax::Star&, Syntax);
  ExprPtr bind_node(const syntax::Literal& literal, Syntax);
  ExprPtr bind_node(const syntax::Parameter& parameter, Syntax);
  ExprPtr bind_node(const syntax::Default&, Syntax);
  ExprPtr bind_node(const syntax::Operator& operation, Syntax expression);
  ExprPtr bind_node(const syntax::Call& call, Syntax expression);
  ExprPtr bind_node(const syntax::Cast& cast, Syntax expression);
  ExprPtr bind_node(const syntax::And&, Syntax expression);
  ExprPtr bind_node(const syntax::Or&, Syntax expression);
  ExprPtr bind_node(const syntax::Not&, Syntax expression);
  ExprPtr bind_node(const syntax::IsNull& test, Syntax expression);
  ExprPtr bind_node(const syntax::Between&, Syntax expression);
  ExprPtr bind_node(const syntax::InList&, Syntax expression);
  ExprPtr bind_node(const syntax::Case& form, Syntax expression);
  ExprPtr bind_node(const syntax::Subquery& subquery, Syntax expression);
  ExprPtr bind_grouping_mask(Syntax expression);
  ExprPtr bind_conditional_call(std::string_view name, Syntax expression);
  ExprList bind_row(Syntax expression, std::size_t use_count = 1);
  ExprPtr bind_aggregate(const syntax::Call& call, Syntax expression);

  // nested_expressions.cpp
  ExprPtr bind_node(const syntax::FieldAccess& access, Syntax expression);
  ExprPtr bind_node(const syntax::Lambda&, Syntax);
  ExprPtr bind_lambda_call(const syntax::Call& call, Syntax expression);
  ExprPtr bind_lambda_body(Syntax lambda, const ColumnList& parameters);
  ExprPtr bind_lambda_parameter(const syntax::Path& path);
  ExprPtr bind_unnest(const syntax::Call& call, Syntax expression);
  ExprPtr bind_fields(ExprPtr value, std::span<const syntax::Name> fields);

  // window_calls.cpp
  ExprPtr bind_window(const syntax::Call& call, Syntax expression);
  std::vector<OrderExpression> bind_order_expressions(std::span<const syntax::OrderKey> keys);
  void bind_frame(const syntax::Frame& frame, const WindowKeys& keys, WindowCall& call);

  // column_references.cpp
  ExprPtr bind_node(const syntax::ColumnName& column, Syntax expression);
  ExprPtr bind_node(const syntax::ColumnPosition& position, Syntax expression);
  ExprPtr bind_name(const syntax::Path& path, SourceSpan span);
  ExprPtr bind_table_as_struct(const syntax::Name& table);
  std::optional<std::size_t> find_alias(const syntax::Path& path) const;
  ExpressionBinder* level_of(const syntax::Path& path);
  ExpressionBinder& level_of_aggregate(Syntax call);
  ExprPtr bind_own_name(const syntax::Path& path, SourceSpan span);
  ExprPtr bind_alias(std::size_t position);
  ExprPtr reference_input(ColumnId column, std::string_view name, SourceSpan span);
  ExprPtr borrow_from(ExpressionBinder& level, ExprPtr expression);
  [[noreturn]] void throw_unknown_column(const syntax::Path& path) const;

  Environment environment_;
  const Scope& scope_;
  Clause clause_;
  const SelectList* items_;
  Grouping* grouping_;
  std::vector<SubqueryJoin> subqueries_;
  ColumnList lambda_parameters_;  // Those in scope, innermost last.
  ColumnList lent_columns_;
  ExprList lent_after_grouping_;
  std::unordered_set<ColumnId> borrowed_columns_;
  // So that each use of the alias of sum(random()) means one aggregate, or one window call.
  std::unordered_map<const syntax::Call*, ExprPtr> aggregate_outputs_;
};

// An expression that may use no column and no subquery, as in LIMIT.
ExprPtr bind_standalone(const syntax::Expression& expression, const Environment& environment, std::string_view clause);
// Its value, where a name that is no column stands for its own text: SET mode = fast.
Value evaluate_option(const syntax::Expression& expression, const Environment& environment, std::string_view clause);

// Whether `test` holds for the expression or for one below it. It does not look inside subqueries.
bool contains_node(const syntax::Expression& expression, FunctionRef<bool(const syntax::Expression&)> test);

}  // namespace tiercel::binding
