#include "api/statements/statement_run.h"

#include "api/statements/remote.h"

namespace tiercel {

BindContext StatementRun::bind_context(std::span<const Value> parameters) const {
  return {.session = session,
          .write = write,
          .functions = scope->host_registry ? *scope->host_registry : builtin_functions(),
          .memory = scope->memory(),
          .settings = *scope,
          .parameters = parameters,
          .enable_external_access = scope->settings().enable_external_access,
          .default_null_order = scope->settings().default_null_order,
          .files = file_access(*scope),
          .guesses = &scope->guesses,
          .spool = scope->spool.get()};
}

Result StatementRun::count(std::optional<std::uint64_t> row_count) const {
  return count_result(*scope->database, row_count);
}

Result StatementRun::success() const {
  return {scope->database->memory(), TIERCEL_RESULT_STATUS, {{"Success", TypeId::kBoolean}}};
}

}  // namespace tiercel
