#include "binder/session_functions.h"

#include "binder/definitions/stored_sql.h"
#include "binder/names.h"
#include "binder/randomness.h"
#include "catalog/sequence.h"
#include "expression/evaluator.h"
#include "functions/scalar_function.h"

namespace tiercel::binding {
namespace {

// A function made for one call, which knows its sequence.
struct SequenceFunction : ScalarFunction {
  std::optional<Sequence> sequence;
};

template <std::int64_t (Sequence::*kValue)() const>
Vector sequence_kernel(const Call& call) {
  const Sequence& sequence = *static_cast<const SequenceFunction*>(call.site.function)->sequence;
  auto* values = call.arena.allocate<std::int64_t>(call.row_count);
  for (std::size_t row = 0; row < call.row_count; ++row) {
    values[row] = call.active == nullptr || test_bit(call.active, row) ? (sequence.*kValue)() : 0;
  }
  return flat_vector(values);
}

ExprPtr bind_sequence_call(bool draws, std::string_view name, StatementState& statement) {
  static const FunctionInfo kNextValue{.name = "nextval"};
  static const FunctionInfo kCurrentValue{.name = "currval"};
  const Located found = find_sequence(name, statement);
  if (draws && !statement.only_describes) {
    statement.context.session.begin_writing(*found.transaction, statement.context.write);
    found.transaction->use_sequence(found.entry->id);
    statement.draws_from_sequence = true;
    statement.require_settled_types();
  }

  // The call has no argument, so no rewrite copies its node, and the node can own the function.
  struct Owner {
    SequenceFunction function;
    Expression call;
  };
  const auto owner = std::make_shared<Owner>();
  SequenceFunction& function = owner->function;
  function.sequence.emplace(found.transaction->view(), found.entry);
  function.result = TypeId::kBigInt;
  function.kernel = draws ? sequence_kernel<&Sequence::next_value> : sequence_kernel<&Sequence::current_value>;
  function.can_fail = function.is_volatile = true;
  function.info = draws ? &kNextValue : &kCurrentValue;
  owner->call = {.kind = ExpressionKind::kCall, .type = TypeId::kBigInt, .function = &function};
  return {owner, &owner->call};
}

void require_constant(std::string_view function, const ExprPtr& argument) {
  bool varies = is_volatile(*argument);
  for_each_column(*argument, [&](ColumnId) { varies = true; });
  if (varies) throw Error(ErrorCode::kUnsupported, "the argument of {}() must be a constant", function);
}

Value constant_name(std::string_view function, const ExprPtr& argument, const BindContext& context) {
  require_constant(function, argument);
  if (argument->type != TypeId::kVarchar && argument->type != TypeId::kNull) {
    throw Error(ErrorCode::kTypeMismatch, "{}() takes a name as VARCHAR, not {}", function, argument->type.name());
  }
  return evaluate_constant(argument, context.memory);
}

bool is_user_function(std::string_view name) {
  return name == "current_user" || name == "current_role" || name == "session_user" || name == "user";
}

std::string describe_session(std::string_view function, Session& session) {
  if (function == "version") return "v" TIERCEL_VERSION;
  if (is_user_function(function)) return "tiercel";  // There are no accounts.
  const SchemaName& current = session.current_schema();
  return function == "current_schema" ? current.schema : current.database;
}

}  // namespace

bool is_sequence_function(std::string_view name) { return name == "nextval" || name == "currval"; }

bool is_session_keyword(std::string_view name) {
  return name == "current_schema" || name == "current_catalog" || is_user_function(name);
}

bool is_session_function(std::string_view name) {
  return is_sequence_function(name) || is_session_keyword(name) || name == "current_database" ||
         name == "current_setting" || name == "version" || name == "random" || name == "setseed";
}

Located find_sequence(std::string_view name, const StatementState& statement) {
  Session& session = statement.context.session;
  const Located* table = statement.owner_of_stored_sql;
  const Located found =
      table ? Located{table->transaction, find_stored_sequence(table->transaction->view(), name, table->entry->schema)}
            : session.find(EntryKind::kSequence, split_qualified_name(name), statement.home());
  if (found) return found;
  throw Error(ErrorCode::kUnknownTable, "sequence \"{}\" does not exist", name)
      .suggest(closest_name(name, session.visible_names(EntryKind::kSequence)));
}

ExprPtr bind_session_function(std::string_view name, const ExprList& arguments, StatementState& statement) {
  const BindContext& context = statement.context;
  const bool takes_name = is_sequence_function(name) || name == "current_setting";
  const bool takes_argument = takes_name || name == "setseed";
  if (arguments.size() != (takes_argument ? 1 : 0)) {
    throw Error(ErrorCode::kTypeMismatch, "{}() takes {} argument", name, takes_argument ? "one" : "no");
  }
  if (name == "random") return bind_random(context);
  if (name == "setseed") {
    require_constant(name, arguments[0]);
    return bind_set_seed(evaluate_constant(make_cast(arguments[0], TypeId::kDouble), context.memory), context.session);
  }
  if (!takes_name) return make_constant(Value::varchar(describe_session(name, context.session)));
  const Value argument = constant_name(name, arguments[0], context);
  if (is_sequence_function(name)) {
    if (argument.is_null()) return make_constant(Value::null(TypeId::kBigInt));
    return bind_sequence_call(name == "nextval", argument.as_string(), statement);
  }
  return make_constant(argument.is_null() ? argument : context.settings.setting_value(argument.as_string()));
}

}  // namespace tiercel::binding
