#include "binder/sort_rules.h"

#include "binder/clock_functions.h"
#include "binder/expression_binder.h"
#include "binder/session_functions.h"
#include "common/ascii.h"
#include "functions/hilbert_curve.h"

namespace tiercel::binding {
namespace {

constexpr std::string_view kCurveFunction = "hilbert";

[[noreturn]] void throw_volatile(SourceSpan span) {
  throw Error(ErrorCode::kInvalidQuery, "a sort key cannot be volatile: its value must follow from the row alone")
      .at(span);
}

// The binder makes constants of these, so they must be found in the text.
bool depends_on_session(const syntax::Expression& node, ExpressionBinder& binder) {
  if (const auto* call = node.as<syntax::Call>()) {
    return is_session_function(call->name.text) || is_clock_function(call->name.text, node.arguments.size());
  }
  const auto* column = node.as<syntax::ColumnName>();
  if (!column) return false;
  const std::string name = ascii_lower(column->path.last());
  return (is_clock_keyword(name) || is_session_keyword(name)) && !binder.can_resolve(column->path);
}

void check_node(const syntax::Expression& node, const Scope& scope, ExpressionBinder& binder) {
  // It would change with the table's name and columns.
  if (const auto* name = node.as<syntax::ColumnName>();
      name && scope.has_table(name->path.parts) && !binder.can_resolve(name->path)) {
    throw Error(ErrorCode::kInvalidQuery, "a sort key cannot be the whole row: name its columns").at(node.span);
  }
  if (depends_on_session(node, binder)) throw_volatile(node.span);
  if (node.as<syntax::Subquery>() || node.as<syntax::ColumnPosition>()) {
    throw Error(ErrorCode::kInvalidQuery, "a sort key cannot contain a subquery or a column number").at(node.span);
  }
  if (const auto* call = node.as<syntax::Call>(); call && call->name.text == kCurveFunction) {
    throw Error(ErrorCode::kInvalidQuery, "hilbert() must be a whole sort key").at(node.span);
  }
}

ExprPtr bind_value(const syntax::Expression& value, const Scope& scope, StatementState& statement) {
  ExpressionBinder binder({&statement}, scope, {"SORTED BY"});
  contains_node(value, [&](const syntax::Expression& node) {
    check_node(node, scope, binder);
    return false;
  });
  ExprPtr bound = binder.bind(value);
  if (is_volatile(*bound)) throw_volatile(value.span);
  if (is_constant(*bound)) {
    throw Error(ErrorCode::kInvalidQuery, "a sort key must use a column of the table")
        .at(value.span)
        .hint("name the column, in double quotes if need be");
  }
  return can_fail(*bound, statement.columns) ? make_call(statement.context.functions, "try", {bound}) : bound;
}

}  // namespace

ExprList bind_sort_values(const syntax::Expression& key, const Scope& scope, StatementState& statement) {
  const auto* call = key.as<syntax::Call>();
  if (!call || call->name.text != kCurveFunction) return {bind_value(key, scope, statement)};
  const bool is_plain = !call->over && !call->distinct && !call->filter && call->order_by.empty();
  if (!is_plain || key.arguments.size() < 2 || key.arguments.size() > HilbertCurve::kMaxDimensions) {
    throw Error(ErrorCode::kInvalidQuery, "hilbert() takes 2 to {} values, and nothing else",
                HilbertCurve::kMaxDimensions)
        .at(key.span);
  }
  ExprList values;
  for (const syntax::ExpressionPtr& argument : key.arguments) values.push_back(bind_value(*argument, scope, statement));
  return values;
}

}  // namespace tiercel::binding
