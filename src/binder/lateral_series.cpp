#include "binder/lateral_series.h"

#include <algorithm>

#include "binder/expression_binder.h"
#include "binder/unnesting.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

bool is_temporal(const ExprPtr& argument) {
  const Type& type = argument->type;
  return type == TypeId::kInterval || type == TypeId::kDate || type.is_timestamp();
}

void cast_to_timestamps(ExprList& arguments) {
  const bool has_zone = arguments[0]->type == TypeId::kTimestampTz || arguments[1]->type == TypeId::kTimestampTz;
  for (std::size_t i = 0; i < 2; ++i) {
    arguments[i] = make_cast(arguments[i], has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp);
  }
  arguments[2] = make_cast(arguments[2], TypeId::kInterval);
}

void complete_integers(std::string_view function, ExprList& arguments) {
  for (ExprPtr& argument : arguments) {
    const Type& type = argument->type;
    if (!type.is_integer() && type != TypeId::kNull && !(type == TypeId::kVarchar && argument->is_literal)) {
      throw Error(ErrorCode::kTypeMismatch, "{}() takes BIGINT arguments, not {}", function, type.name());
    }
    argument = make_cast(argument, TypeId::kBigInt);
  }
  if (arguments.size() == 1) arguments.insert(arguments.begin(), make_constant(Value::bigint(0)));
  if (arguments.size() == 2) arguments.push_back(make_constant(Value::bigint(1)));
}

Relation bind_unnest(const syntax::TableCall& call, const Environment& environment) {
  if (call.arguments.size() != 1 || !call.arguments[0].name.text.empty())
    throw Error(ErrorCode::kTypeMismatch, "UNNEST in FROM takes one list");
  const Scope no_columns;
  ExpressionBinder binder(environment, no_columns, {"the argument of a table function"});
  ExprList lists = {as_list(binder.bind(*call.arguments[0].value), "unnest")};
  Relation relation{join_subqueries(make_single_row(), binder.take_subqueries()),
                    {environment.columns().add("unnest", lists[0]->type.element())},
                    {"unnest"}};
  if (call.with_ordinality) {
    lists.push_back(positions_in(lists[0]));
    relation.columns.push_back(environment.columns().add(relation.names.emplace_back("ordinality"), TypeId::kBigInt));
  }
  relation.plan = unnest_together(std::move(relation.plan), lists, relation.columns, environment.columns());
  return relation;
}

}  // namespace

std::optional<Relation> bind_lateral_series(const syntax::TableCall& call, const Environment& environment) {
  const std::string name = ascii_lower(call.name.text);
  if (name == "unnest") return bind_unnest(call, environment);
  if ((name != "range" && name != "generate_series") || call.arguments.size() > 3) return std::nullopt;
  const auto varies = [](const syntax::Expression& part) {
    return part.as<syntax::ColumnName>() != nullptr || part.as<syntax::Subquery>() != nullptr;
  };
  if (std::ranges::any_of(call.arguments, [](const auto& argument) { return !argument.name.text.empty(); }) ||
      std::ranges::none_of(call.arguments,
                           [&](const auto& argument) { return contains_node(*argument.value, varies); })) {
    return std::nullopt;
  }

  const Scope no_columns;
  ExpressionBinder binder(environment, no_columns, {"the argument of a table function"});
  Series series{.includes_stop = name == "generate_series"};
  for (const auto& argument : call.arguments) series.arguments.push_back(binder.bind(*argument.value));
  std::vector<SubqueryJoin> subqueries = binder.take_subqueries();
  if (subqueries.empty() && !binder.is_correlated()) return std::nullopt;

  if (series.arguments.size() == 3 && std::ranges::any_of(series.arguments, is_temporal)) {
    cast_to_timestamps(series.arguments);
  } else {
    complete_integers(name, series.arguments);
  }
  const ColumnId column = series.column = environment.columns().add(name, series.arguments[0]->type);
  return Relation{.plan = make_plan(std::move(series), join_subqueries(make_single_row(), std::move(subqueries))),
                  .columns = {column},
                  .names = {name}};
}

}  // namespace tiercel::binding
