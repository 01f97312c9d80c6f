// The C interface to appenders.
#include "api/appender.h"
#include "api/c_error.h"
#include "api/c_handles.h"
#include "api/c_values.h"

using namespace tiercel;

struct tiercel_appender {
  Appender rows;
};

namespace {

Appender& rows_of(tiercel_appender* appender) { return not_null(appender, "appender")->rows; }

tiercel_error* append_value(tiercel_appender* appender, const auto& append) {
  tiercel_error* error = guard([&] { append(rows_of(appender)); });
  if (error != nullptr && appender != nullptr) appender->rows.drop_row();
  return error;
}

tiercel_error* append_integral(tiercel_appender* appender, Type type, Int128 value) {
  return append_value(appender, [&](Appender& rows) { rows.append_integral(type, checked_integral(type, value)); });
}

}  // namespace

tiercel_error* tiercel_appender_create(tiercel_connection* connection, const char* table, const char* const* columns,
                                       size_t count, tiercel_appender** out) {
  return guard([&] {
    tiercel_appender*& handle = cleared(out);
    std::vector<std::string> names;
    for (std::size_t i = 0; i < count; ++i) names.emplace_back(not_null(not_null(columns, "columns")[i], "columns[i]"));
    handle = new tiercel_appender{{not_null(connection, "connection")->connection, not_null(table, "table"), names}};
  });
}

void tiercel_appender_free(tiercel_appender* appender) { delete appender; }

tiercel_error* tiercel_append_null(tiercel_appender* appender) {
  return append_value(appender, [](Appender& rows) { rows.append(Value()); });
}

tiercel_error* tiercel_append_boolean(tiercel_appender* appender, bool value) {
  return append_integral(appender, TypeId::kBoolean, value ? 1 : 0);
}

tiercel_error* tiercel_append_int64(tiercel_appender* appender, int64_t value) {
  return append_integral(appender, TypeId::kBigInt, value);
}

tiercel_error* tiercel_append_uint64(tiercel_appender* appender, uint64_t value) {
  return append_integral(appender, TypeId::kUBigInt, value);
}

tiercel_error* tiercel_append_decimal(tiercel_appender* appender, tiercel_decimal value) {
  return append_value(appender, [&](Appender& rows) { rows.append(decimal_value(value)); });
}

tiercel_error* tiercel_append_double(tiercel_appender* appender, double value) {
  return append_value(appender, [&](Appender& rows) { rows.append_double(value); });
}

tiercel_error* tiercel_append_date(tiercel_appender* appender, int32_t days) {
  return append_integral(appender, TypeId::kDate, days);
}

tiercel_error* tiercel_append_timestamp(tiercel_appender* appender, int64_t microseconds) {
  return append_integral(appender, TypeId::kTimestamp, microseconds);
}

tiercel_error* tiercel_append_time(tiercel_appender* appender, int64_t microseconds) {
  return append_integral(appender, TypeId::kTime, microseconds);
}

tiercel_error* tiercel_append_interval(tiercel_appender* appender, tiercel_interval value) {
  return append_value(
      appender, [&](Appender& rows) { rows.append(Value::interval({value.months, value.days, value.microseconds})); });
}

tiercel_error* tiercel_append_text(tiercel_appender* appender, const char* text, size_t size) {
  return append_value(appender,
                      [&](Appender& rows) { rows.append_string(TypeId::kVarchar, checked_text(text, size)); });
}

tiercel_error* tiercel_append_blob(tiercel_appender* appender, const void* bytes, size_t size) {
  return append_value(appender, [&](Appender& rows) { rows.append_string(TypeId::kBlob, checked_bytes(bytes, size)); });
}

tiercel_error* tiercel_appender_end_row(tiercel_appender* appender) {
  return guard([&] { rows_of(appender).end_row(); });
}

void tiercel_appender_drop_row(tiercel_appender* appender) {
  if (appender != nullptr) appender->rows.drop_row();
}

tiercel_error* tiercel_appender_flush(tiercel_appender* appender) {
  return guard([&] { rows_of(appender).flush(); });
}

tiercel_error* tiercel_append_arrow(tiercel_appender* appender, const ArrowSchema* schema, const ArrowArray* batch) {
  return guard([&] { rows_of(appender).append_arrow(*not_null(schema, "schema"), *not_null(batch, "batch")); });
}

tiercel_error* tiercel_append_arrow_stream(tiercel_appender* appender, ArrowArrayStream* stream) {
  return guard([&] { rows_of(appender).append_arrow(*not_null(stream, "stream")); });
}
