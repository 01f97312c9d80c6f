// The C interface to prepared statements.
#include <utility>

#include "api/arrow_stream.h"
#include "api/c_error.h"
#include "api/c_handles.h"
#include "api/c_values.h"
#include "formats/arrow/arrow_export.h"
#include "formats/arrow/arrow_import.h"
#include "types/vector_ops.h"

using namespace tiercel;

namespace {

std::string_view sql_of(const tiercel_statement* statement) {
  return statement != nullptr ? std::string_view(statement->prepared.sql()) : "";
}

PreparedStatement& prepared(tiercel_statement* statement) { return not_null(statement, "statement")->prepared; }

tiercel_error* bind_value(tiercel_statement* statement, std::size_t number, FunctionRef<Value()> make_value) {
  return guard([&] { prepared(statement).bind(number, make_value()); });
}

tiercel_error* bind_integral(tiercel_statement* statement, std::size_t number, Type type, Int128 value) {
  return bind_value(statement, number, [&] { return Value::integral(type, checked_integral(type, value)); });
}

}  // namespace

tiercel_error* tiercel_prepare(tiercel_connection* connection, const char* sql, tiercel_statement** out) {
  return guard(sql != nullptr ? sql : "", [&] {
    tiercel_statement*& handle = cleared(out);
    handle = new tiercel_statement{{not_null(connection, "connection")->connection, not_null(sql, "sql")}};
  });
}

void tiercel_statement_free(tiercel_statement* statement) { delete statement; }

tiercel_statement_kind tiercel_statement_kind_of(const tiercel_statement* statement) {
  return statement != nullptr ? statement->prepared.kind() : TIERCEL_STATEMENT_OTHER;
}

tiercel_error* tiercel_statement_schema(tiercel_statement* statement, ArrowSchema* out) {
  return guard(sql_of(statement), [&] {
    ArrowSchema& schema = cleared(out);
    export_arrow_schema(prepared(statement).result_schema(), schema);
  });
}

const char* tiercel_parameter_name(const tiercel_statement* statement, size_t number) {
  if (number < 1 || number > tiercel_parameter_count(statement)) return nullptr;
  return statement->prepared.parameter_names()[number - 1].c_str();
}

size_t tiercel_parameter_count(const tiercel_statement* statement) {
  return statement != nullptr ? statement->prepared.parameter_count() : 0;
}

tiercel_error* tiercel_parameter_number(const tiercel_statement* statement, const char* name, size_t* out) {
  return guard(
      [&] { cleared(out) = not_null(statement, "statement")->prepared.parameter_number(not_null(name, "name")); });
}

tiercel_error* tiercel_bind_null(tiercel_statement* statement, size_t number) {
  return bind_value(statement, number, [] { return Value(); });
}

tiercel_error* tiercel_bind_boolean(tiercel_statement* statement, size_t number, bool value) {
  return bind_integral(statement, number, TypeId::kBoolean, value ? 1 : 0);
}

tiercel_error* tiercel_bind_int64(tiercel_statement* statement, size_t number, int64_t value) {
  return bind_integral(statement, number, TypeId::kBigInt, value);
}

tiercel_error* tiercel_bind_uint64(tiercel_statement* statement, size_t number, uint64_t value) {
  return bind_integral(statement, number, TypeId::kUBigInt, value);
}

tiercel_error* tiercel_bind_decimal(tiercel_statement* statement, size_t number, tiercel_decimal value) {
  return bind_value(statement, number, [&] { return decimal_value(value); });
}

tiercel_error* tiercel_bind_double(tiercel_statement* statement, size_t number, double value) {
  return bind_value(statement, number, [&] { return Value::floating(TypeId::kDouble, value); });
}

tiercel_error* tiercel_bind_date(tiercel_statement* statement, size_t number, int32_t days) {
  return bind_integral(statement, number, TypeId::kDate, days);
}

tiercel_error* tiercel_bind_timestamp(tiercel_statement* statement, size_t number, int64_t microseconds) {
  return bind_integral(statement, number, TypeId::kTimestamp, microseconds);
}

tiercel_error* tiercel_bind_time(tiercel_statement* statement, size_t number, int64_t microseconds) {
  return bind_integral(statement, number, TypeId::kTime, microseconds);
}

tiercel_error* tiercel_bind_interval(tiercel_statement* statement, size_t number, tiercel_interval value) {
  return bind_value(statement, number, [&] { return Value::interval({value.months, value.days, value.microseconds}); });
}

tiercel_error* tiercel_bind_text(tiercel_statement* statement, size_t number, const char* text, size_t size) {
  return bind_value(statement, number, [&] { return Value::varchar(std::string(checked_text(text, size))); });
}

tiercel_error* tiercel_bind_blob(tiercel_statement* statement, size_t number, const void* bytes, size_t size) {
  return bind_value(statement, number, [&] { return Value::blob(std::string(checked_bytes(bytes, size))); });
}

tiercel_error* tiercel_bind_cast(tiercel_statement* statement, size_t number, const char* type, const char* text,
                                 size_t size) {
  return guard([&] { prepared(statement).bind_cast(number, not_null(type, "type"), checked_text(text, size)); });
}

tiercel_error* tiercel_bind_arrow(tiercel_statement* statement, size_t number, const ArrowSchema* schema,
                                  const ArrowArray* array, size_t row) {
  return bind_value(statement, number, [&] {
    const ArrowField field = import_arrow_field(*not_null(schema, "schema"), "");
    require_of_arrow(std::cmp_less(row, not_null(array, "array")->length), "the Arrow array has no such row");
    Arena arena(*prepared(statement).memory());
    return value_at(import_arrow_array(field, *array, row, 1, arena), field.values.type, 0);
  });
}

tiercel_error* tiercel_execute_many(tiercel_statement* statement, ArrowArrayStream* parameters, int64_t* changed_rows) {
  if (changed_rows != nullptr) *changed_rows = -1;
  return guard(sql_of(statement), [&] {
    const std::int64_t count = prepared(statement).execute_many(*not_null(parameters, "parameters"));
    if (changed_rows != nullptr) *changed_rows = count;
  });
}

tiercel_error* tiercel_execute(tiercel_statement* statement, tiercel_result** out) {
  if (out != nullptr) *out = nullptr;
  return guard(sql_of(statement), [&] { export_rows(prepared(statement).execute(), sql_of(statement), out); });
}

tiercel_error* tiercel_execute_arrow(tiercel_statement* statement, ArrowArrayStream* out) {
  return guard(sql_of(statement), [&] {
    ArrowArrayStream& stream = cleared(out);
    export_arrow_stream(prepared(statement).execute(), std::string(sql_of(statement)), stream);
  });
}
