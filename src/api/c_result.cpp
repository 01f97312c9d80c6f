// The C interface to results as rows.
#include <algorithm>
#include <limits>

#include "api/arrow_stream.h"
#include "api/c_error.h"
#include "api/c_handles.h"
#include "formats/arrow/arrow_export.h"
#include "types/core/date_arithmetic.h"
#include "types/packed_item.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {

void export_rows(Result result, std::string_view sql, tiercel_result** out) {
  if (out == nullptr) return result.drain();
  std::string text(result.is_running() ? sql : std::string_view());
  *out = new tiercel_result{RowReader(std::move(result)), std::move(text)};
}

}  // namespace tiercel

using namespace tiercel;

namespace {

// In the order of the public numbers, from 0. New types go at the end, wherever they stand in TypeId.
constexpr TypeId kPublicOrder[] = {
    TypeId::kNull,       TypeId::kBoolean,     TypeId::kTinyInt,     TypeId::kSmallInt,  TypeId::kInteger,
    TypeId::kBigInt,     TypeId::kHugeInt,     TypeId::kUTinyInt,    TypeId::kUSmallInt, TypeId::kUInteger,
    TypeId::kUBigInt,    TypeId::kDecimal,     TypeId::kDate,        TypeId::kTimestamp, TypeId::kFloat,
    TypeId::kDouble,     TypeId::kInterval,    TypeId::kVarchar,     TypeId::kBlob,      TypeId::kTimestampTz,
    TypeId::kTimestampS, TypeId::kTimestampMs, TypeId::kTimestampNs, TypeId::kTime,      TypeId::kUuid,
    TypeId::kList,       TypeId::kArray,       TypeId::kMap,         TypeId::kStruct,    TypeId::kUnion,
    TypeId::kEnum,       TypeId::kJson,        TypeId::kUHugeInt,    TypeId::kTimeTz,
};
static_assert(std::size(kPublicOrder) == kTypeIdCount);

const Field* find_field(const tiercel_result* result, std::size_t column) {
  if (result == nullptr || column >= result->rows.result().schema().size()) return nullptr;
  return &result->rows.result().schema()[column];
}

[[noreturn]] void throw_no_value(const tiercel_result* result, std::size_t column) {
  const Field* field = find_field(not_null(result, "result"), column);
  if (field == nullptr) {
    throw Error(ErrorCode::kInvalidArgument, "there is no column {}: the result has {}, numbered from 0", column,
                tiercel_column_count(result));
  }
  if (!result->rows.has_row()) throw Error(ErrorCode::kInvalidArgument, "the result has no current row");
  throw Error(ErrorCode::kConversion, "column \"{}\" is NULL in this row", field->name);
}

// A value that the caller asked for, which exists and is not NULL.
class Requested {
 public:
  Requested(tiercel_result* result, std::size_t column)
      : result_(result), column_(column), field_(find_field(result, column)) {
    if (field_ == nullptr || !result->rows.has_row() || cell().is_null()) throw_no_value(result, column);
  }

  const Type& type() const { return field_->type; }
  const std::string& text() const { return result_->rows.text(column_); }

  Cell cell_if(bool type_fits, const char* wanted) const {
    if (!type_fits) throw_type_mismatch(wanted);
    return cell();
  }

  // Of an integer or a decimal.
  Int128 unscaled(const char* wanted) const {
    return cell_if(type().is_numeric() && !type().is_floating(), wanted).integral();
  }

  template <typename Integer>
  Integer as_integer(const char* wanted) const {
    Int128 value = unscaled(wanted);
    for (int digit = 0; digit < type().scale(); ++digit, value /= 10) {
      if (value % 10 != 0) throw_out_of_range(wanted);
    }
    if (value < std::numeric_limits<Integer>::min() || value > std::numeric_limits<Integer>::max()) {
      throw_out_of_range(wanted);
    }
    return static_cast<Integer>(value);
  }

  double as_double() const {
    if (type().is_floating()) return cell().floating();
    const Int128 value = unscaled("a double");
    if (type().scale() == 0) return static_cast<double>(value);
    // The quotient of two exact doubles is correctly rounded. Otherwise only the way through text is.
    constexpr IntegerRange kExactIntegers{-(Int128{1} << 53), Int128{1} << 53};
    constexpr int kExactPowersOfTen = 22;
    if (kExactIntegers.contains(value) && type().scale() <= kExactPowersOfTen) {
      double divisor = 1;
      for (int digit = 0; digit < type().scale(); ++digit) divisor *= 10;
      return static_cast<double>(static_cast<std::int64_t>(value)) / divisor;
    }
    double nearest = 0;
    TIERCEL_CHECK(parse_double(text(), nearest));
    return nearest;
  }

 private:
  Cell cell() const { return result_->rows.cell(column_); }

  [[noreturn]] void throw_type_mismatch(const char* wanted) const {
    throw Error(ErrorCode::kTypeMismatch, "column \"{}\" is {}, and cannot be read as {}", field_->name, type().name(),
                wanted);
  }

  [[noreturn]] void throw_out_of_range(const char* wanted) const {
    throw Error(ErrorCode::kOutOfRange, "the value {} of column \"{}\" does not fit {}", text(), field_->name, wanted);
  }

  tiercel_result* result_;
  std::size_t column_;
  const Field* field_;
};

template <typename T, typename Read>
tiercel_error* get(tiercel_result* result, std::size_t column, T* out, const Read& read) {
  return guard([&] {
    T& value = cleared(out);
    value = read(Requested(result, column));
  });
}

template <typename T>
tiercel_error* get_integral(tiercel_result* result, std::size_t column, T* out, TypeId type, const char* wanted) {
  return get(result, column, out, [&](const Requested& value) {
    return static_cast<T>(value.cell_if(value.type() == type, wanted).integral());
  });
}

}  // namespace

tiercel_result_kind tiercel_result_kind_of(const tiercel_result* result) {
  return result != nullptr ? result->rows.result().kind() : TIERCEL_RESULT_ROWS;
}

size_t tiercel_column_count(const tiercel_result* result) {
  return result != nullptr ? result->rows.result().schema().size() : 0;
}

const char* tiercel_column_name(const tiercel_result* result, size_t column) {
  const Field* field = find_field(result, column);
  return field != nullptr ? field->name.c_str() : nullptr;
}

tiercel_type tiercel_column_type(const tiercel_result* result, size_t column) {
  const Field* field = find_field(result, column);
  if (field == nullptr) return TIERCEL_TYPE_NULL;
  return static_cast<tiercel_type>(std::ranges::find(kPublicOrder, field->type.id()) - kPublicOrder);
}

const char* tiercel_column_type_name(const tiercel_result* result, size_t column) {
  return find_field(result, column) != nullptr ? result->rows.result().type_name(column).c_str() : nullptr;
}

int64_t tiercel_changed_rows(const tiercel_result* result) {
  return result != nullptr ? result->rows.result().changed_rows() : -1;
}

tiercel_result_kind tiercel_stream_kind(const ArrowArrayStream* stream) {
  const Result* result = result_of(stream);
  return result != nullptr ? result->kind() : TIERCEL_RESULT_ROWS;
}

const char* tiercel_stream_type_name(const ArrowArrayStream* stream, size_t column) {
  const Result* result = result_of(stream);
  return result != nullptr && column < result->schema().size() ? result->type_name(column).c_str() : nullptr;
}

int64_t tiercel_stream_changed_rows(const ArrowArrayStream* stream) {
  const Result* result = result_of(stream);
  return result != nullptr ? result->changed_rows() : -1;
}

tiercel_error* tiercel_next_row(tiercel_result* result, bool* has_row) {
  return guard(result != nullptr ? std::string_view(result->sql) : "", [&] {
    *not_null(has_row, "has_row") = false;
    *has_row = not_null(result, "result")->rows.next_row();
  });
}

size_t tiercel_buffered_rows(const tiercel_result* result) {
  return result != nullptr ? result->rows.buffered_rows() : 0;
}

void tiercel_result_free(tiercel_result* result) { delete result; }

bool tiercel_is_null(const tiercel_result* result, size_t column) {
  return find_field(result, column) == nullptr || !result->rows.has_row() || result->rows.cell(column).is_null();
}

tiercel_error* tiercel_get_boolean(tiercel_result* result, size_t column, bool* out) {
  return get_integral(result, column, out, TypeId::kBoolean, "a boolean");
}

tiercel_error* tiercel_get_int64(tiercel_result* result, size_t column, int64_t* out) {
  return get(result, column, out, [](const Requested& value) { return value.as_integer<int64_t>("an int64"); });
}

tiercel_error* tiercel_get_uint64(tiercel_result* result, size_t column, uint64_t* out) {
  return get(result, column, out, [](const Requested& value) { return value.as_integer<uint64_t>("a uint64"); });
}

tiercel_error* tiercel_get_decimal(tiercel_result* result, size_t column, tiercel_decimal* out) {
  return get(result, column, out, [](const Requested& value) {
    const Int128 unscaled = value.unscaled("a decimal");
    return tiercel_decimal{static_cast<uint64_t>(unscaled), static_cast<int64_t>(unscaled >> 64), value.type().scale()};
  });
}

tiercel_error* tiercel_get_double(tiercel_result* result, size_t column, double* out) {
  return get(result, column, out, [](const Requested& value) { return value.as_double(); });
}

tiercel_error* tiercel_get_date(tiercel_result* result, size_t column, int32_t* out) {
  return get_integral(result, column, out, TypeId::kDate, "a date");
}

tiercel_error* tiercel_get_timestamp(tiercel_result* result, size_t column, int64_t* out) {
  return get(result, column, out, [](const Requested& value) {
    const auto ticks = static_cast<int64_t>(value.cell_if(value.type().is_timestamp(), "a timestamp").integral());
    return value.type() == TypeId::kTimestampNs ? core::nanos_to_micros(ticks) : ticks;
  });
}

tiercel_error* tiercel_get_time(tiercel_result* result, size_t column, int64_t* out) {
  return get_integral(result, column, out, TypeId::kTime, "a time");
}

tiercel_error* tiercel_get_interval(tiercel_result* result, size_t column, tiercel_interval* out) {
  return get(result, column, out, [](const Requested& value) {
    const Interval interval = value.cell_if(value.type() == TypeId::kInterval, "an interval").interval();
    return tiercel_interval{interval.months, interval.days, interval.micros};
  });
}

tiercel_error* tiercel_get_text(tiercel_result* result, size_t column, const char** out, size_t* size) {
  return get(result, column, out, [&](const Requested& value) {
    const std::string& text = value.text();
    if (size != nullptr) *size = text.size();
    return text.c_str();
  });
}

tiercel_error* tiercel_get_bytes(tiercel_result* result, size_t column, const void** out, size_t* size) {
  return get(result, column, out, [&](const Requested& value) {
    const std::string_view bytes =
        value.cell_if(value.type().is_string() && !value.type().is_nested(), "bytes").bytes();
    *not_null(size, "size") = bytes.size();
    return bytes.data();
  });
}

tiercel_error* tiercel_get_uuid(tiercel_result* result, size_t column, uint8_t* out) {
  return guard([&] {
    const Requested value(result, column);
    packed::write_fixed(value.cell_if(value.type() == TypeId::kUuid, "a UUID").integral(),
                        reinterpret_cast<char*>(not_null(out, "out")));
  });
}

tiercel_error* tiercel_get_arrow(tiercel_result* result, size_t column, ArrowSchema* schema, ArrowArray* array) {
  return guard([&] {
    cleared(schema);
    cleared(array);
    const Field* field = find_field(result, column);
    if (field == nullptr || !result->rows.has_row()) throw_no_value(result, column);
    const Cell cell = result->rows.cell(column);
    const Value value = value_at(cell.vector, field->type, cell.row);
    ExportedColumn exported = export_values(field->type, {&value, 1}, result->rows.result().memory());
    *schema = exported.schema.take();
    *array = exported.array.take();
  });
}
