#include "formats/parquet/plain_encoder.h"

#include <limits>

#include "common/error.h"
#include "types/core/date_arithmetic.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

template <typename T>
void store(char* out, T value) {
  std::memcpy(out, &value, sizeof(T));
}

void store_big_endian(char* out, Int128 value, std::size_t width) {
  const UInt128 bits = static_cast<UInt128>(value) << (128 - 8 * width);
  store(out, __builtin_bswap64(static_cast<std::uint64_t>(bits >> 64)));
  store(out + 8, __builtin_bswap64(static_cast<std::uint64_t>(bits)));
}

// Months, days and milliseconds, none with a sign.
void store_interval(const ColumnType& column, char* out, Interval value) {
  const std::int64_t millis = value.micros / 1000;
  if (value.months < 0 || value.days < 0 || value.micros % 1000 != 0 || !std::in_range<std::uint32_t>(millis)) {
    throw Error(ErrorCode::kOutOfRange, "Parquet cannot hold the interval '{}' of column \"{}\"",
                Value::interval(value).to_string(), column.name)
        .hint(
            "its intervals have whole milliseconds, under 1,193 hours and no negative part; cast the column to "
            "VARCHAR");
  }
  store(out, value.months);
  store(out + 4, value.days);
  store(out + 8, static_cast<std::uint32_t>(millis));
}

void append_byte_arrays(const StringRef* strings, std::size_t count, PieceBytes& out) {
  std::size_t bytes = 4 * count;
  for (std::size_t i = 0; i < count; ++i) bytes += strings[i].size();
  char* next = out.room(bytes);
  for (const StringRef& string : std::span(strings, count)) {
    if (string.is_inline()) {
      store(next, string);  // It is laid out as the format wants.
    } else {
      store(next, static_cast<std::uint32_t>(string.size()));
      std::memcpy(next + 4, string.data(), string.size());
    }
    next += 4 + string.size();
  }
  out.end_at(next);
}

void store_fixed_width(const ColumnType& column, Vector values, std::size_t count, char* out, Arena& arena) {
  const std::size_t width = column.value_bytes;
  const auto each = [&]<typename T>(T /*type*/, auto store_one) {
    const T* from = to_lane(values, count, lane_of<T>(), arena).template values<T>();
    for (std::size_t i = 0; i < count; ++i) store_one(out + i * width, from[i]);
  };
  switch (column.conversion) {
    case Conversion::kUnsigned:
      return each(Int128{}, [](char* at, Int128 value) { store(at, static_cast<std::uint64_t>(value)); });
    case Conversion::kBigEndianDecimal:
      return each(Int128{}, [&](char* at, Int128 value) { store_big_endian(at, value, width); });
    case Conversion::kUuid:
      return each(Int128{}, [](char* at, Int128 value) { store_big_endian(at, value ^ kInt128Min, 16); });
    case Conversion::kMillis:
      return each(std::int64_t{}, [](char* at, std::int64_t value) {
        store(at, core::is_finite_timestamp(value) ? value / 1000 : value);
      });
    case Conversion::kInterval:
      return each(Interval{}, [&](char* at, Interval value) { store_interval(column, at, value); });
    default:
      TIERCEL_CHECK(column.conversion == Conversion::kNone);
      const Lane lane = column.type.is_floating() ? column.type.full_lane() : width == 4 ? Lane::kInt32 : Lane::kInt64;
      std::memcpy(out, to_lane(values, count, lane, arena).data, count * width);
  }
}

}  // namespace

bool has_one_plain_form(const ColumnType& column) {
  switch (column.conversion) {
    case Conversion::kNone:
      return column.value_bytes != 0 && !column.type.is_string();
    case Conversion::kBigEndianDecimal:
      return column.value_bytes != 0 && column.value_bytes <= 16;
    case Conversion::kUnsigned:
    case Conversion::kMillis:
    case Conversion::kUuid:
      return true;
    default:
      return false;
  }
}

void append_plain(const ColumnType& column, Vector values, std::size_t count, PieceBytes& out, Arena& arena) {
  if (column.physical == PhysicalType::kByteArray) {
    return append_byte_arrays(flatten(values, count, arena).values<StringRef>(), count, out);
  }
  if (column.physical == PhysicalType::kBoolean) {
    auto* bits = arena.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(to_lane(values, count, Lane::kInt8, arena).values<std::int8_t>(), count, bits);
    return out.append({reinterpret_cast<const char*>(bits), (count + 7) / 8});
  }
  char* const bytes = out.room(count * column.value_bytes);
  store_fixed_width(column, values, count, bytes, arena);
  out.end_at(bytes + count * column.value_bytes);
}

}  // namespace tiercel::parquet
