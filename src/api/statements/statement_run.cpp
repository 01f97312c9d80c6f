#include "api/statements/statement_run.h"

namespace tiercel {

Result StatementRun::count(std::optional<std::uint64_t> row_count) const {
  std::vector<Value> row;
  if (row_count) row.push_back(Value::bigint(static_cast<std::int64_t>(*row_count)));
  return {scope->database->memory(), TIERCEL_RESULT_STATUS, {{"Count", TypeId::kBigInt}}, std::move(row)};
}

Result StatementRun::success() const {
  return {scope->database->memory(), TIERCEL_RESULT_STATUS, {{"Success", TypeId::kBoolean}}};
}

}  // namespace tiercel
