// The part of ExpressionBinder that binds fields of structs, UNNEST and lambdas.
#include <algorithm>

#include "binder/expression_binder.h"
#include "binder/unnesting.h"
#include "common/ascii.h"
#include "functions/scalar_function.h"

namespace tiercel::binding {
namespace {

// Renumbers the body's columns, and adds those that it captures to `arguments`.
std::shared_ptr<const Lambda> close_lambda(const ExprPtr& body, ColumnList used, const ColumnTable& columns,
                                           ExprList& arguments) {
  Lambda lambda{.parameter_count = used.size()};
  lambda.body = transform(body, [&](const ExprPtr& node) {
    if (node->kind != ExpressionKind::kColumn) return node;
    const auto position = static_cast<std::size_t>(std::ranges::find(used, node->column) - used.begin());
    if (position == used.size()) {
      used.push_back(node->column);
      arguments.push_back(node);
    }
    return make_column(static_cast<ColumnId>(position), node->type);
  });
  for (const ColumnId column : used) lambda.columns.push_back({columns[column].name, columns[column].type});
  return std::make_shared<const Lambda>(std::move(lambda));
}

}  // namespace

ExprPtr ExpressionBinder::bind_fields(ExprPtr value, std::span<const syntax::Name> fields) {
  for (const syntax::Name& field : fields) {
    const Type& type = value->type;
    if (!type.has_fields() && type != TypeId::kMap && type != TypeId::kNull) {
      throw Error(ErrorCode::kTypeMismatch, "cannot extract field \"{}\" from {}, which is not a struct", field.text,
                  type.name())
          .at(field.span);
    }
    value = make_call(environment_.context().functions, type == TypeId::kMap ? "map_extract_value" : "struct_extract",
                      {value, make_literal(Value::varchar(field.text))});
  }
  return value;
}

ExprPtr ExpressionBinder::bind_node(const syntax::FieldAccess& access, Syntax expression) {
  return bind_fields(bind(*expression.arguments[0]), {&access.field, 1});
}

ExprPtr ExpressionBinder::bind_unnest(const syntax::Call& call, Syntax expression) {
  if (!clause_.unnesting || !lambda_parameters_.empty()) {
    throw Error(ErrorCode::kInvalidQuery, "{} cannot contain UNNEST", clause_.unnesting ? "a lambda" : clause_.name);
  }
  if (call.distinct || call.filter || !call.order_by.empty())
    throw Error(ErrorCode::kInvalidQuery, "UNNEST takes no DISTINCT, FILTER or ORDER BY");
  if (const auto known = aggregate_outputs_.find(&call); known != aggregate_outputs_.end()) return known->second;
  const bool is_item =
      clause_.visible_items < items_->size() && (*items_)[clause_.visible_items].expression == &expression;
  std::vector<SubqueryJoin> subqueries_outside = take_subqueries();
  ExprList arguments = bind_arguments(expression);
  clause_.unnesting->add_input_subqueries(std::exchange(subqueries_, std::move(subqueries_outside)));
  return aggregate_outputs_[&call] = clause_.unnesting->add(
             call, std::move(arguments), is_item ? std::optional(clause_.visible_items) : std::nullopt);
}

ExprPtr ExpressionBinder::bind_node(const syntax::Lambda&, Syntax) {
  throw Error(ErrorCode::kInvalidQuery, "a lambda is allowed only as the second argument of a function that takes one");
}

// Null if the path does not start with one.
ExprPtr ExpressionBinder::bind_lambda_parameter(const syntax::Path& path) {
  const ColumnTable& columns = environment_.columns();
  const auto found = std::find_if(lambda_parameters_.rbegin(), lambda_parameters_.rend(), [&](ColumnId parameter) {
    return equal_ignoring_case(columns[parameter].name, path.parts.front().text);
  });
  if (found == lambda_parameters_.rend()) return nullptr;
  return bind_fields(columns.reference(*found), std::span(path.parts).subspan(1));
}

ExprPtr ExpressionBinder::bind_lambda_body(Syntax lambda, const ColumnList& parameters) {
  const bool is_grouped_or_nested = contains_node(lambda, [&](Syntax node) {
    const auto* call = node.as<syntax::Call>();
    const bool is_outside =
        node.as<syntax::Subquery>() ||
        (call && (call->over || is_aggregate_name(environment_.context().functions, call->name.text)));
    return is_outside && contains_node(node, [&](Syntax inner) {
             const auto* name = inner.as<syntax::ColumnName>();
             return name && std::ranges::any_of(parameters, [&](ColumnId parameter) {
                      return equal_ignoring_case(environment_.columns()[parameter].name, name->path.parts.front().text);
                    });
           });
  });
  if (is_grouped_or_nested) {
    throw Error(ErrorCode::kUnsupported,
                "a lambda's parameter in a subquery, an aggregate or a window is not supported");
  }
  lambda_parameters_.insert(lambda_parameters_.end(), parameters.begin(), parameters.end());
  ExprPtr body = bind(*lambda.arguments[0]);
  lambda_parameters_.resize(lambda_parameters_.size() - parameters.size());
  return body;
}

// Null unless the second argument is a lambda.
ExprPtr ExpressionBinder::bind_lambda_call(const syntax::Call& call, Syntax expression) {
  const auto* lambda = expression.arguments.size() > 1 ? expression.arguments[1]->as<syntax::Lambda>() : nullptr;
  const std::span<const ScalarFunction> overloads =
      lambda ? environment_.context().functions.find_scalar(call.name.text) : std::span<const ScalarFunction>();
  const std::string_view function = overloads.empty() ? "" : overloads[0].info->name;
  const bool reduces = function == "list_reduce";
  if (!reduces && function != "list_transform" && function != "list_filter") return nullptr;
  const std::size_t value_count = reduces ? 2 : 1;
  if (expression.arguments.size() > value_count + 1 || lambda->parameters.size() < value_count ||
      lambda->parameters.size() > value_count + 1) {
    throw Error(ErrorCode::kTypeMismatch, "{}() takes ({})", function, overloads[0].info->parameters);
  }

  ExprList arguments = {as_list(bind(*expression.arguments[0]), function)};
  if (expression.arguments.size() == 3) arguments.push_back(bind(*expression.arguments[2]));
  ColumnList parameters;
  const auto bind_body = [&](const Type& first) {
    const Type types[] = {first, reduces ? arguments[0]->type.element() : TypeId::kBigInt, TypeId::kBigInt};
    parameters.clear();
    for (const syntax::Name& name : lambda->parameters)
      parameters.push_back(environment_.columns().add(name.text, types[parameters.size()]));
    return bind_lambda_body(*expression.arguments[1], parameters);
  };
  Type result = arguments.size() == 2 ? arguments[1]->type : arguments[0]->type.element();
  ExprPtr body = bind_body(result);
  if (reduces) {
    // What is folded so far takes the type that holds both the start and the body's result.
    const Type wider =
        common_type({arguments.size() == 2 ? arguments[1] : environment_.columns().reference(parameters[0]), body});
    if (wider != result) {
      result = wider;
      arguments.back() = make_cast(arguments.back(), arguments.size() == 2 ? wider : Type::list(wider));
      body = bind_body(wider);
    }
    body = make_cast(body, result);
  } else if (function == "list_filter") {
    body = make_cast(body, TypeId::kBoolean);
    result = arguments[0]->type;
  } else {
    result = Type::list(body->type);
  }
  std::shared_ptr<const Lambda> closed = close_lambda(body, parameters, environment_.columns(), arguments);
  return std::make_shared<const Expression>(Expression{.kind = ExpressionKind::kCall,
                                                       .type = result,
                                                       .arguments = std::move(arguments),
                                                       .function = &overloads[is_volatile(*body) ? 1 : 0],
                                                       .lambda = std::move(closed)});
}

}  // namespace tiercel::binding
