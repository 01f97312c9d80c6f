// The C interface to the host's functions.
#include "api/c_handles.h"
#include "api/c_values.h"
#include "api/host/host_functions.h"
#include "api/host/host_overload.h"
#include "api/inspection.h"
#include "common/ascii.h"
#include "common/keywords.h"

using namespace tiercel;

namespace {

constexpr std::size_t kMaxStateBytes = std::size_t{1} << 20;

void change_functions(Database& database, const auto& change) {
  database.change_host_functions(
      [&](const Database::HostFunctionsPtr& known) { return change(known ? *known : HostFunctions()); });
}

// Many names are the binder's own and in no list, so it is asked to call the function.
void check_name_is_free(Connection& connection, const std::string& name, bool is_table) {
  const Database::HostFunctionsPtr known = connection.database()->configuration()->host_functions;
  if (known && known->find(name) != nullptr) return;
  try {
    const std::string call = fmt::format("{} {}()", is_table ? "FROM" : "SELECT", syntax::name_to_sql(name));
    describe_result(connection, parse(call).front(), {});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnknownFunction || error.code() == ErrorCode::kUnsupported) return;
    if (error.code() == ErrorCode::kOutOfMemory) throw;
  }
  throw Error(ErrorCode::kAlreadyExists, "{}() is a built-in function", name);
}

void add_function(tiercel_database* handle, const tiercel_signature& signature, HostOverload::Callbacks callbacks) {
  const std::shared_ptr<Database>& database = not_null(handle, "database")->database;
  const bool is_table = std::holds_alternative<HostOverload::Table>(callbacks);
  const std::string name = ascii_lower(checked_name(signature.name));
  Connection connection(database);
  check_name_is_free(connection, name, is_table);
  std::vector<Type> parameters;
  for (std::size_t i = 0; i < signature.parameter_count; ++i) {
    const char* type = not_null(signature.parameter_types, "parameter_types")[i];
    parameters.push_back(find_type(connection, not_null(type, "parameter_types[i]")));
  }
  const Type result = is_table ? Type() : find_type(connection, not_null(signature.result_type, "result_type"));
  const auto overload =
      std::make_shared<const HostOverload>(name, parameters, result, std::move(callbacks), database->memory());
  change_functions(*database, [&](const HostFunctions& known) { return known.with(overload); });
}

}  // namespace

tiercel_error* tiercel_create_scalar_function(tiercel_database* database, const tiercel_scalar_function* function) {
  return guard([&] {
    HostOverload::Scalar owned(not_null(function, "function"));
    not_null(function->call, "call");
    add_function(database, function->signature, std::move(owned));
  });
}

tiercel_error* tiercel_create_aggregate_function(tiercel_database* database,
                                                 const tiercel_aggregate_function* function) {
  return guard([&] {
    HostOverload::Aggregate owned(not_null(function, "function"));
    not_null(function->update, "update");
    not_null(function->merge, "merge");
    not_null(function->finish, "finish");
    if (function->signature.parameter_count == 0 || function->state_bytes == 0 ||
        function->state_bytes > kMaxStateBytes) {
      throw Error(ErrorCode::kInvalidArgument, "an aggregate needs a parameter, and a state of 1 to {} bytes",
                  kMaxStateBytes);
    }
    add_function(database, function->signature, std::move(owned));
  });
}

tiercel_error* tiercel_create_table_function(tiercel_database* database, const tiercel_table_function* function) {
  return guard([&] {
    HostOverload::Table owned(not_null(function, "function"));
    not_null(function->open, "open");
    add_function(database, function->signature, std::move(owned));
  });
}

tiercel_error* tiercel_remove_function(tiercel_database* database, const char* name) {
  return guard([&] {
    change_functions(*not_null(database, "database")->database,
                     [&](const HostFunctions& known) { return known.without(checked_name(name)); });
  });
}
