#include "formats/postgres_functions.h"

#include <algorithm>

#include "common/error.h"
#include "remote/postgres/source.h"

namespace tiercel {
namespace {

// libpq would end the text at a zero byte.
bool is_whole_text(const Value& value) {
  return !value.is_null() && value.type() == TypeId::kVarchar && value.as_string().find('\0') == std::string::npos;
}

std::shared_ptr<postgres::Snapshot> connect(const TableFunctionCall& call, std::size_t argument_count,
                                            std::string_view usage, const SourceContext& context) {
  if (call.arguments.size() != argument_count || !call.named_arguments.empty() ||
      !std::ranges::all_of(call.arguments, is_whole_text)) {
    throw Error(ErrorCode::kInvalidArgument, "{}, as text without zero bytes", usage);
  }
  TIERCEL_CHECK(context.spool != nullptr);
  return std::make_shared<postgres::Snapshot>(call.arguments[0].as_string(), context.interrupted);
}

std::shared_ptr<const TableSource> open_table(const TableFunctionCall& call, const SourceContext& context) {
  const auto snapshot = connect(call, 3, "postgres_scan() takes a connection string, a schema and a table", context);
  return make_source(
      postgres::Relation::of_table(snapshot, call.arguments[1].as_string(), call.arguments[2].as_string()),
      *context.spool);
}

std::shared_ptr<const TableSource> open_query(const TableFunctionCall& call, const SourceContext& context) {
  const auto snapshot = connect(call, 2, "postgres_query() takes a connection string and a query", context);
  return make_source(postgres::Relation::of_query(snapshot, call.arguments[1].as_string()), *context.spool);
}

}  // namespace

TableFunction postgres_scan_function() {
  return {"postgres_scan", true, open_table,
          [](const TableFunctionCall& call) { return "PostgreSQL " + call.arguments.back().to_string(); }};
}

TableFunction postgres_query_function() {
  return {"postgres_query", true, open_query,
          [](const TableFunctionCall& /*call*/) { return std::string("PostgreSQL query"); }};
}

}  // namespace tiercel
