#include "binder/expression_binder.h"

#include <algorithm>
#include <utility>

#include "binder/clock_functions.h"
#include "binder/query.h"
#include "binder/session_functions.h"
#include "binder/unnesting.h"
#include "common/system.h"
#include "expression/evaluator.h"
#include "functions/window/window_function.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

std::optional<Comparison> comparison_of(std::string_view symbol) {
  // In the order of Comparison.
  constexpr std::string_view kSymbols[] = {"=", "!=", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"};
  const auto* found = std::ranges::find(kSymbols, symbol);
  return found == std::end(kSymbols) ? std::nullopt : std::optional(static_cast<Comparison>(found - kSymbols));
}

// Operators and spellings that the registry knows by another name.
std::string_view registered_name(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {{"**", "pow"},
                                                                      {"^", "pow"},
                                                                      {"@", "abs"},
                                                                      {"^@", "starts_with"},
                                                                      {"~~", "like"},
                                                                      {"~~*", "ilike"},
                                                                      {"@>", "list_has_all"},
                                                                      {"<@", "list_has_all"},
                                                                      {"&&", "list_has_any"},
                                                                      {"<->", "list_distance"},
                                                                      {"<=>", "list_cosine_distance"},
                                                                      {"add", "+"},
                                                                      {"date_add", "+"},
                                                                      {"subtract", "-"},
                                                                      {"multiply", "*"},
                                                                      {"divide", "//"},
                                                                      {"mod", "%"},
                                                                      {"like_escape", "like"},
                                                                      {"ilike_escape", "ilike"}};
  for (const auto& [written, registered] : kNames) {
    if (name == written) return registered;
  }
  return name;
}

ExprPtr as_condition(ExprPtr expression) { return make_cast(std::move(expression), TypeId::kBoolean); }

bool is_row(const syntax::Expression& expression) {
  const auto* call = expression.as<syntax::Call>();
  return call && call->name.text == "row" && expression.arguments.size() > 1;
}

// The first fields that differ decide, and NULL is the greatest value.
ExprPtr compare_row_order(Comparison comparison, const ExprList& left, const ExprList& right) {
  const bool is_less = comparison == Comparison::kLess || comparison == Comparison::kLessEqual;
  ExprList branches;
  for (std::size_t i = 0; i < left.size(); ++i) {
    branches.push_back(make_compare(Comparison::kDistinct, left[i], right[i]));
    branches.push_back(
        make_coalesce({make_compare(comparison, left[i], right[i]), make_is_null(is_less ? right[i] : left[i])}));
  }
  branches.push_back(
      make_constant(Value::boolean(comparison == Comparison::kLessEqual || comparison == Comparison::kGreaterEqual)));
  return make_case(std::move(branches));
}

// Compares field by field. A single value is a row of one, unless it is a struct that meets a row.
ExprPtr compare_rows(Comparison comparison, const ExprList& left, const ExprList& right) {
  const auto is_whole = [](const ExprList& side) {
    return side.size() == 1 && (side[0]->type.has_fields() || side[0]->type == TypeId::kNull);
  };
  const auto whole = [&](const ExprList& side) {
    return is_whole(side) ? side[0] : make_call(builtin_functions(), "row", side);
  };
  if (is_whole(left) != is_whole(right) && left.size() != right.size())
    return make_compare(comparison, whole(left), whole(right));
  if (left.size() != right.size()) {
    throw Error(ErrorCode::kTypeMismatch, "cannot compare a row of {} values with a row of {}", left.size(),
                right.size());
  }
  if (left.size() == 1) return make_compare(comparison, left[0], right[0]);
  const bool all_must_hold = comparison == Comparison::kEqual || comparison == Comparison::kNotDistinct;
  if (!all_must_hold && comparison != Comparison::kNotEqual && comparison != Comparison::kDistinct) {
    return compare_row_order(comparison, left, right);
  }
  ExprList fields;
  for (std::size_t i = 0; i < left.size(); ++i) fields.push_back(make_compare(comparison, left[i], right[i]));
  return all_must_hold ? make_and(std::move(fields)) : make_or(std::move(fields));
}

// Between two row values, as between structs, a NULL field equals a NULL field. Against a subquery it does not.
ExprPtr compare_values(Comparison comparison, const ExprList& left, const ExprList& right) {
  if (right.size() == 1) return compare_rows(comparison, left, right);
  if (left.size() > 1 && comparison == Comparison::kEqual) comparison = Comparison::kNotDistinct;
  if (left.size() > 1 && comparison == Comparison::kNotEqual) comparison = Comparison::kDistinct;
  return compare_rows(comparison, left, right);
}

// The symbol has a ? for each bound that is given.
ExprPtr make_subscript(const FunctionRegistry& functions, std::string_view symbol, ExprList arguments) {
  if (symbol == "[?]") return make_call(functions, "array_extract", std::move(arguments));
  const bool has_step = std::ranges::count(symbol, ':') == 2;
  const ExprPtr step = has_step ? arguments.back() : nullptr;
  // A missing bound is the end that the step starts from, or runs to.
  const auto end = [&](std::int64_t forwards) {
    ExprPtr bound = make_constant(Value::bigint(forwards));
    if (!step) return bound;
    return make_case({make_compare(Comparison::kLess, step, make_literal(Value::bigint(0))),
                      make_constant(Value::bigint(-forwards)), bound});
  };
  if (symbol.starts_with("[:")) arguments.insert(arguments.begin() + 1, end(1));
  if (arguments.size() < (has_step ? 4 : 3)) arguments.insert(arguments.begin() + 2, end(-1));
  return make_call(functions, "array_slice", std::move(arguments));
}

// A cast has a way to give NULL that is far quicker than catching its errors.
ExprPtr make_try(const FunctionRegistry& functions, const ExprPtr& argument) {
  if (is_volatile(*argument)) throw Error(ErrorCode::kInvalidQuery, "TRY cannot contain a volatile function");
  if (argument->arguments.empty()) return argument;
  if (argument->kind != ExpressionKind::kCast) return make_call(functions, "try", {argument});
  return make_try_cast(make_try(functions, argument->arguments[0]), argument->type);
}

// A column that is given to struct_pack() without a name lends its own.
std::vector<std::string> argument_names(const syntax::Call& call, const syntax::Expression& expression) {
  std::vector<std::string> names = call.argument_names;
  if (call.name.text != "struct_pack" && call.name.text != "union_value") return names;
  names.resize(expression.arguments.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto* column = expression.arguments[i]->as<syntax::ColumnName>();
    if (column && names[i].empty()) names[i] = column->path.last();
  }
  return names;
}

void expect_argument_count(std::string_view name, const syntax::Expression& call, std::size_t count) {
  if (call.arguments.size() == count) return;
  throw Error(ErrorCode::kTypeMismatch, "{}() takes {} arguments, not {}", name, count, call.arguments.size());
}

}  // namespace

ExpressionBinder::ExpressionBinder(const Environment& environment, const Scope& scope, Clause clause,
                                   const SelectList* items, Grouping* grouping)
    : environment_(environment), scope_(scope), clause_(clause), items_(items), grouping_(grouping) {}

Environment ExpressionBinder::inner_environment() { return {environment_.statement, this, environment_.common_tables}; }

std::vector<SubqueryJoin> ExpressionBinder::take_subqueries() { return std::exchange(subqueries_, {}); }

ExprPtr ExpressionBinder::bind(const syntax::Expression& expression) {
  return with_position(expression.span, [&] {
    check_stack_space();
    environment_.statement->count_nodes(1);
    return std::visit([&](const auto& node) { return bind_node(node, expression); }, expression.node);
  });
}

std::vector<Conjunct> ExpressionBinder::bind_conjuncts(const syntax::Expression& condition) {
  std::vector<Conjunct> conjuncts;
  const auto add = [&](Syntax operand) {
    ExprPtr bound = with_position(operand.span, [&] { return as_condition(bind(operand)); });
    conjuncts.push_back({std::move(bound), take_subqueries()});
  };
  // After grouping, the AND as a whole may be a group.
  if (!condition.as<syntax::And>() || clause_.after_grouping) {
    add(condition);
  } else {
    for (const syntax::ExpressionPtr& operand : condition.arguments) add(*operand);
  }
  return conjuncts;
}

ExprList ExpressionBinder::bind_arguments(Syntax expression) {
  ExprList arguments;
  arguments.reserve(expression.arguments.size());
  for (const syntax::ExpressionPtr& argument : expression.arguments) arguments.push_back(bind(*argument));
  return arguments;
}

// The uses share one tree, but whoever walks the plan visits each.
ExprPtr ExpressionBinder::bind_repeated(Syntax expression, std::size_t use_count) {
  StatementState& statement = *environment_.statement;
  const std::size_t before = statement.node_count();
  ExprPtr bound = bind(expression);
  if (!bound->arguments.empty()) statement.count_nodes((statement.node_count() - before) * (use_count - 1));
  return bound;
}

ExprList ExpressionBinder::bind_row(Syntax expression, std::size_t use_count) {
  if (!is_row(expression)) return {use_count > 1 ? bind_repeated(expression, use_count) : bind(expression)};
  constexpr std::size_t kUsesOfField = 3;  // At most, in one comparison.
  ExprList fields;
  for (const syntax::ExpressionPtr& field : expression.arguments)
    fields.push_back(bind_repeated(*field, use_count * kUsesOfField));
  return fields;
}

ExprPtr ExpressionBinder::bind_node(const syntax::Star&, Syntax) {
  throw Error(ErrorCode::kInvalidQuery, "* is allowed only as an item of the SELECT list and in count(*)");
}

ExprPtr ExpressionBinder::bind_node(const syntax::Literal& literal, Syntax) { return make_literal(literal.value); }

ExprPtr ExpressionBinder::bind_node(const syntax::Parameter& parameter, Syntax) {
  const std::span<const Value> values = environment_.context().parameters;
  if (parameter.index >= values.size())
    throw Error(ErrorCode::kInvalidArgument, "parameter ${} has no value", parameter.name);
  return make_literal(values[parameter.index]);
}

ExprPtr ExpressionBinder::bind_node(const syntax::Default&, Syntax) {
  throw Error(ErrorCode::kInvalidQuery, "DEFAULT is allowed only as the whole of a value to insert or to SET");
}

ExprPtr ExpressionBinder::bind_node(const syntax::Operator& operation, Syntax expression) {
  if (const std::optional<Comparison> comparison = comparison_of(operation.symbol)) {
    const ExprList left = bind_row(*expression.arguments[0]);
    return compare_values(*comparison, left, bind_row(*expression.arguments[1]));
  }
  if (operation.symbol.starts_with('[')) {
    return make_subscript(environment_.context().functions, operation.symbol, bind_arguments(expression));
  }
  const bool negated = operation.symbol.starts_with('!');
  ExprList arguments = bind_arguments(expression);
  if (operation.symbol == "<@") std::ranges::reverse(arguments);
  ExprPtr call = make_call(environment_.context().functions, registered_name(operation.symbol.substr(negated ? 1 : 0)),
                           std::move(arguments));
  return negated ? make_not(std::move(call)) : call;
}

ExprPtr ExpressionBinder::bind_node(const syntax::Call& call, Syntax expression) {
  const FunctionRegistry& functions = environment_.context().functions;
  const std::string& name = call.name.text;
  if (!call.argument_names.empty() && (call.over || is_aggregate_name(functions, name))) {
    throw Error(ErrorCode::kUnsupported, "a named argument of {}() is not supported", name);
  }
  if (call.over) return bind_window(call, expression);
  if (name == "unnest" || name == "generate_subscripts" || name == "regexp_split_to_table")
    return bind_unnest(call, expression);
  if (is_aggregate_name(functions, name)) {
    ExpressionBinder& level = level_of_aggregate(expression);
    return borrow_from(level, level.bind_aggregate(call, expression));
  }
  if (name == "grouping" || name == "grouping_id") {
    ExpressionBinder& level = level_of_aggregate(expression);
    return borrow_from(level, level.bind_grouping_mask(expression));
  }
  if (find_window_function(name)) throw Error(ErrorCode::kInvalidQuery, "the window function {}() needs OVER", name);
  if (name == "typeof") environment_.statement->require_settled_types();
  ExprPtr bound = bind_conditional_call(name, expression);
  if (!bound) bound = bind_lambda_call(call, expression);
  if (is_clock_function(name, expression.arguments.size()))
    bound = bind_clock_function(name, bind_arguments(expression), *environment_.statement);
  if (is_session_function(name))
    bound = bind_session_function(name, bind_arguments(expression), *environment_.statement);
  try {
    if (!bound)
      bound = make_call(functions, registered_name(name), bind_arguments(expression), argument_names(call, expression));
  } catch (Error& error) {
    if (error.code() == ErrorCode::kUnknownFunction) error.at(call.name.span);
    throw;
  }
  if (call.distinct || call.filter || !call.order_by.empty()) {
    throw Error(ErrorCode::kInvalidQuery, "{}() is not an aggregate, so it takes no DISTINCT, FILTER or ORDER BY",
                name);
  }
  return bound;
}

ExprPtr ExpressionBinder::bind_grouping_mask(Syntax expression) {
  if (!clause_.after_grouping) throw Error(ErrorCode::kInvalidQuery, "{} cannot contain GROUPING", clause_.name);
  return grouping_->add_mask(bind_arguments(expression), to_sql(expression));
}

// The functions that leave some arguments unevaluated. Null for any other.
ExprPtr ExpressionBinder::bind_conditional_call(std::string_view name, Syntax expression) {
  if (name == "coalesce" || name == "ifnull") {
    if (name == "ifnull") expect_argument_count(name, expression, 2);

    return make_coalesce(bind_arguments(expression));
  }
  if (name == "if") {
    expect_argument_count(name, expression, 3);
    return bind_node(syntax::Case{}, expression);
  }
  if (name == "try") {
    expect_argument_count(name, expression, 1);
    return make_try(environment_.context().functions, bind(*expression.arguments[0]));
  }
  if (name != "nullif") return nullptr;
  expect_argument_count(name, expression, 2);
  const ExprPtr value = bind_repeated(*expression.arguments[0], 2);
  return make_case(
      {make_compare(Comparison::kEqual, value, bind(*expression.arguments[1])), make_literal(Value()), value});
}

ExprPtr ExpressionBinder::bind_node(const syntax::Cast& cast, Syntax expression) {
  return (cast.is_try ? make_try_cast : make_cast)(bind(*expression.arguments[0]), cast.target.type);
}

ExprPtr ExpressionBinder::bind_node(const syntax::And&, Syntax expression) {
  return make_and(bind_arguments(expression));
}

ExprPtr ExpressionBinder::bind_node(const syntax::Or&, Syntax expression) {
  return make_or(bind_arguments(expression));
}

ExprPtr ExpressionBinder::bind_node(const syntax::Not&, Syntax expression) {
  return make_not(bind(*expression.arguments[0]));
}

ExprPtr ExpressionBinder::bind_node(const syntax::IsNull& test, Syntax expression) {
  ExprPtr is_null = make_is_null(bind(*expression.arguments[0]));
  return test.negated ? make_not(std::move(is_null)) : is_null;
}

ExprPtr ExpressionBinder::bind_node(const syntax::Between&, Syntax expression) {
  const ExprList value = bind_row(*expression.arguments[0], 2);
  return make_and({compare_values(Comparison::kGreaterEqual, value, bind_row(*expression.arguments[1])),
                   compare_values(Comparison::kLessEqual, value, bind_row(*expression.arguments[2]))});
}

ExprPtr ExpressionBinder::bind_node(const syntax::InList&, Syntax expression) {
  Syntax needle = *expression.arguments[0];
  if (!is_row(needle)) {
    ExprList list = bind_arguments(expression);
    ExprPtr value = std::move(list.front());
    list.erase(list.begin());
    return make_in(std::move(value), std::move(list));
  }
  const ExprList fields = bind_row(needle, expression.arguments.size() - 1);
  ExprList matches;
  for (const syntax::ExpressionPtr& row : std::span(expression.arguments).subspan(1)) {
    matches.push_back(compare_values(Comparison::kEqual, fields, bind_row(*row)));
  }
  return make_or(std::move(matches));
}

ExprPtr ExpressionBinder::bind_node(const syntax::Case& form, Syntax expression) {
  const auto branches = std::span(expression.arguments).subspan(form.has_operand ? 1 : 0);
  const ExprPtr operand = form.has_operand ? bind_repeated(*expression.arguments[0], branches.size() / 2) : nullptr;
  ExprList arguments;
  for (std::size_t i = 0; i + 1 < branches.size(); i += 2) {
    ExprPtr when = bind(*branches[i]);
    arguments.push_back(operand ? make_compare(Comparison::kEqual, operand, std::move(when)) : std::move(when));
    arguments.push_back(bind(*branches[i + 1]));
  }
  arguments.push_back(bind(*branches.back()));
  return make_case(std::move(arguments));
}

ExprPtr ExpressionBinder::bind_node(const syntax::Subquery& subquery, Syntax expression) {
  using Kind = syntax::Subquery::Kind;
  const ExprList left = subquery.kind == Kind::kAny ? bind_row(*expression.arguments[0]) : ExprList();
  const auto loans_before = static_cast<std::ptrdiff_t>(lent_columns_.size());
  Relation relation = bind_query(*subquery.query, inner_environment());
  ColumnList correlated(lent_columns_.begin() + loans_before, lent_columns_.end());

  const std::size_t expected = subquery.kind == Kind::kAny ? left.size() : 1;
  const bool compares_structs =
      subquery.kind == Kind::kAny &&
      (relation.columns.size() == 1 ? environment_.columns()[relation.columns[0]].type.has_fields()
                                    : expected == 1 && left[0]->type.has_fields());
  if (subquery.kind != Kind::kExists && relation.columns.size() != expected && !compares_structs) {
    throw Error(ErrorCode::kInvalidQuery, "the subquery returns {} columns, but {} expected", relation.columns.size(),
                expected == 1 ? "one is" : fmt::format("{} are", expected))
        .at(subquery.query->span);
  }
  ColumnTable& columns = environment_.columns();
  Join join{.kind = JoinKind::kMark, .dependent = !correlated.empty()};
  ColumnId result{};
  if (subquery.kind == Kind::kArray) collect_into_list(relation, environment_);
  if (subquery.kind == Kind::kScalar || subquery.kind == Kind::kArray) {
    join.kind = JoinKind::kSingle;
    result = columns.add(relation.names[0], columns[relation.columns[0]].type);
    join.extensions.push_back({result, relation.columns[0]});
  } else {
    result = join.mark = columns.add(subquery.kind == Kind::kExists ? "exists" : "any", TypeId::kBoolean);
  }
  if (subquery.kind == Kind::kAny) {
    ExprList right;
    for (const ColumnId column : relation.columns) right.push_back(columns.reference(column));
    join.mark_condition = compare_rows(*comparison_of(subquery.comparison), left, right);
  }
  subqueries_.push_back({std::move(join), std::move(relation.plan), std::move(correlated)});
  return columns.reference(result);
}

ExprPtr bind_standalone(const syntax::Expression& expression, const Environment& environment, std::string_view clause) {
  const Scope no_columns;
  ExpressionBinder binder(environment, no_columns, {clause});
  ExprPtr bound = binder.bind(expression);
  const bool has_subquery = !binder.take_subqueries().empty();
  if (!has_subquery && !binder.is_correlated()) return bound;
  throw Error(ErrorCode::kUnsupported, "a {} in {} is not supported", has_subquery ? "subquery" : "column", clause)
      .at(expression.span);
}

Value evaluate_option(const syntax::Expression& expression, const Environment& environment, std::string_view clause) {
  const auto* name = expression.as<syntax::ColumnName>();
  if (name && name->path.parts.size() == 1 && !(environment.outer && environment.outer->can_resolve(name->path))) {
    return Value::varchar(name->path.last());
  }
  return with_position(expression.span, [&] {
    return evaluate_constant(bind_standalone(expression, environment, clause), environment.context().memory);
  });
}

bool contains_node(const syntax::Expression& expression, FunctionRef<bool(const syntax::Expression&)> test) {
  check_stack_space();
  if (test(expression)) return true;
  const auto holds = [&](const syntax::ExpressionPtr& part) { return part && contains_node(*part, test); };
  if (std::ranges::any_of(expression.arguments, holds)) return true;
  const auto* call = expression.as<syntax::Call>();
  if (!call) return false;
  if (holds(call->filter) || std::ranges::any_of(call->order_by, holds, &syntax::OrderKey::expression)) return true;
  if (!call->over) return false;
  const syntax::Frame* frame = call->over->frame_clause();
  return std::ranges::any_of(call->over->partition_keys(), holds) ||
         std::ranges::any_of(call->over->order_keys(), holds, &syntax::OrderKey::expression) ||
         (frame && (holds(frame->start_offset) || holds(frame->end_offset)));
}

}  // namespace tiercel::binding
