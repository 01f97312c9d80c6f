#include "binder/prepared.h"

#include <algorithm>

#include "binder/expression_binder.h"
#include "binder/query.h"
#include "common/ascii.h"
#include "expression/evaluator.h"
#include "parser/statement.h"

namespace tiercel::binding {

// Binding anything but a query would take a turn as the writer.
void check_names(const Statement& prepared, const BindContext& context) {
  const auto* query = std::get_if<syntax::QueryStatement>(&prepared.tree->node);
  if (!query) return;
  const std::vector<Value> nulls(prepared.parameter_names.size());
  BindContext trial = context;
  trial.parameters = nulls;
  StatementState statement(trial, prepared.span.end - prepared.span.begin);
  statement.only_describes = true;
  try {
    bind_query(*query->query, {&statement});
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    const bool is_about_name = code == ErrorCode::kUnknownTable || code == ErrorCode::kUnknownColumn ||
                               code == ErrorCode::kUnknownFunction || code == ErrorCode::kAmbiguousName;
    if (nulls.empty() || is_about_name || code == ErrorCode::kInterrupted) throw;
  }
}

const Statement& find_prepared(const syntax::Name& name, Session& session) {
  const auto& statements = session.prepared_statements();
  if (const auto found = statements.find(ascii_lower(name.text)); found != statements.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, statement] : statements) names.push_back(known);
  throw Error(ErrorCode::kInvalidArgument, "prepared statement \"{}\" does not exist", name.text)
      .at(name.span)
      .suggest(closest_name(name.text, names));
}

std::vector<Value> evaluate_parameters(const syntax::TableCall& call, const Statement& prepared,
                                       StatementState& statement) {
  const std::vector<std::string>& names = prepared.parameter_names;
  std::unordered_map<std::string_view, std::size_t> unfilled;
  for (std::size_t i = 0; i < names.size(); ++i) unfilled.emplace(names[i], i);
  std::vector<Value> values(names.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const syntax::TableCall::Argument& argument = call.arguments[i];
    const std::string name = argument.name.text.empty() ? std::to_string(i + 1) : ascii_lower(argument.name.text);
    with_position(argument.value->span, [&] {
      const auto parameter = unfilled.extract(name);
      if (!parameter) {
        const bool exists = std::ranges::find(names, name) != names.end();
        throw Error(ErrorCode::kInvalidArgument, "the parameter ${} {}", name,
                    exists ? "is given twice" : "does not exist");
      }
      values[parameter.mapped()] =
          evaluate_constant(bind_standalone(*argument.value, {&statement}, "EXECUTE"), statement.context.memory);
    });
  }
  for (const std::string& name : names) {
    if (unfilled.contains(name)) throw Error(ErrorCode::kInvalidArgument, "the parameter ${} has no value", name);
  }
  return values;
}

}  // namespace tiercel::binding
