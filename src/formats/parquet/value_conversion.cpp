#include "formats/parquet/value_conversion.h"

#include <algorithm>

#include "common/error.h"
#include "formats/float16.h"
#include "formats/parquet/decoding_kernels.h"
#include "types/core/date_arithmetic.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

constexpr const char* kOutsideType = "a value lies outside the column's declared type";

void require_in_range(const ColumnType& column, const IntegerRange& range) {
  if (column.range.contains(range)) return;
  require(column.type.range().contains(range), kOutsideType);
  throw_wrong_statistics("a value lies outside the bounds that the file's statistics state");
}

// The lane of the column's range suits the operators best, unless nothing is known and that is needlessly wide.
Lane lane_of_values(const ColumnType& column, const IntegerRange& range) {
  return lane_for(column.range == column.type.range() ? range : column.range);
}

Vector narrowed(const ColumnType& column, const char* bytes, std::size_t width, std::size_t count, Arena& arena) {
  const Lane lane = std::min(lane_for(column.range), width == 4 ? Lane::kInt32 : Lane::kInt64);
  auto* values = arena.allocate<char>(count * lane_bytes(lane));
  const IntegerRange range = narrow_integers(bytes, width, count, lane, values);
  require_in_range(column, range);
  return to_lane({.data = values, .lane = lane}, count, lane_of_values(column, range), arena);
}

template <typename Convert>
Vector convert_each(const char* bytes, std::size_t width, std::size_t count, Arena& arena, Convert convert) {
  auto* converted = arena.allocate<decltype(convert(bytes))>(count);
  for (std::size_t i = 0; i < count; ++i) converted[i] = convert(bytes + i * width);
  return flat_vector(converted);
}

std::int64_t load_signed(const char* bytes, std::size_t width) {
  return width == 4 ? load<std::int32_t>(bytes) : load<std::int64_t>(bytes);
}

Int128 load_unsigned(const char* bytes, std::size_t width) {
  return width == 4 ? load<std::uint32_t>(bytes) : load<std::uint64_t>(bytes);
}

std::int64_t checked_micros(Int128 micros) {
  if (micros != static_cast<std::int64_t>(micros)) throw Error(ErrorCode::kOutOfRange, "a timestamp is out of range");
  return static_cast<std::int64_t>(micros);
}

// The ends of the range stand for infinity in every unit.
Int128 micros_from_millis(std::int64_t millis) {
  return core::is_finite_timestamp(millis) ? Int128{millis} * 1000 : millis;
}
std::int64_t micros_from_nanos(std::int64_t nanos) { return core::is_finite_timestamp(nanos) ? nanos / 1000 : nanos; }

std::int64_t from_nanos(const char* bytes) {
  const auto nanos = load<std::int64_t>(bytes);
  if (nanos % 1000 != 0 && core::is_finite_timestamp(nanos)) {
    throw Error(ErrorCode::kUnsupported, "TIME and TIMESTAMPTZ values finer than a microsecond are not supported");
  }
  return micros_from_nanos(nanos);
}

// Nanoseconds of the day, then the Julian day.
std::int64_t from_int96(const char* bytes) {
  constexpr std::int64_t kJulianDayOfEpoch = 2'440'588;
  const Int128 days = load<std::int32_t>(bytes + 8) - kJulianDayOfEpoch;
  return checked_micros(days * core::kMicrosPerDay + load<std::int64_t>(bytes) / 1000);
}

// Of 1 to 16 bytes, where 16 are readable.
Int128 load_big_endian(const char* bytes, std::size_t size) {
  const UInt128 high = __builtin_bswap64(load<std::uint64_t>(bytes));
  return static_cast<Int128>(high << 64 | __builtin_bswap64(load<std::uint64_t>(bytes + 8))) >> (128 - 8 * size);
}

std::optional<Int128> try_big_endian(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  Int128 value = static_cast<std::int8_t>(bytes[0]);
  for (const char byte : bytes.substr(1)) {
    if (value >> 119 != value >> 127) return std::nullopt;
    value = value * 256 + static_cast<std::uint8_t>(byte);
  }
  return value;
}

Int128 from_big_endian(std::string_view bytes) {
  const std::optional<Int128> value = try_big_endian(bytes);
  require(value.has_value(), kOutsideType);
  return *value;
}

Int128 from_uuid(const char* bytes) { return load_big_endian(bytes, 16) ^ kInt128Min; }

float from_float16(const char* bytes) { return float_from_float16(load<std::uint16_t>(bytes)); }

// Months, days and milliseconds.
Interval from_interval(const char* bytes) {
  return {load<std::int32_t>(bytes), load<std::int32_t>(bytes + 4),
          std::int64_t{load<std::uint32_t>(bytes + 8)} * 1000};
}

Vector convert(const ColumnType& column, const char* bytes, std::size_t count, Arena& arena) {
  const std::size_t width = column.value_bytes;
  const auto each = [&](auto convert) { return convert_each(bytes, width, count, arena, convert); };
  switch (column.conversion) {
    case Conversion::kNone:
      break;
    case Conversion::kUnsigned:
      if (width == 4) return each([](const char* at) { return std::int64_t{load<std::uint32_t>(at)}; });
      return each([](const char* at) { return Int128{load<std::uint64_t>(at)}; });
    case Conversion::kBigEndianDecimal:
      if (width > 16) return each([=](const char* at) { return from_big_endian({at, width}); });
      if (width > 8) return each([=](const char* at) { return load_big_endian(at, width); });
      return each([=](const char* at) {
        return static_cast<std::int64_t>(__builtin_bswap64(load<std::uint64_t>(at))) >> (64 - 8 * width);
      });
    case Conversion::kMillis:
      return each([=](const char* at) { return checked_micros(micros_from_millis(load_signed(at, width))); });
    case Conversion::kNanos:
      return each(from_nanos);
    case Conversion::kInt96:
      return each(from_int96);
    case Conversion::kFloat16:
      return each(from_float16);
    case Conversion::kInterval:
      return each(from_interval);
    case Conversion::kUuid:
      return each(from_uuid);
  }
  if (column.type.is_string()) return each([=](const char* at) { return StringRef::from_padded(at, width); });
  char* aligned = arena.allocate<char>(count * width);
  std::memcpy(aligned, bytes, count * width);
  return {.data = aligned, .lane = column.type.full_lane()};
}

}  // namespace

Vector checked_and_narrowed(const ColumnType& column, Vector values, std::size_t count, Arena& arena) {
  const IntegerRange range = measure_range(values, count);
  if (range.empty()) return values;
  require_in_range(column, range);
  return to_lane(values, count, lane_of_values(column, range), arena);
}

Vector from_fixed_width(const ColumnType& column, const char* bytes, std::size_t count, Arena& arena) {
  if (!column.type.is_integral()) return convert(column, bytes, count, arena);
  const std::size_t width = column.value_bytes;
  // An unsigned value that is too large to read the same with a sign then fails as outside the range.
  const bool reads_as_signed = column.conversion == Conversion::kUnsigned && column.range.max >> (8 * width - 1) == 0;
  if (column.conversion == Conversion::kNone || reads_as_signed) return narrowed(column, bytes, width, count, arena);
  return checked_and_narrowed(column, convert(column, bytes, count, arena), count, arena);
}

Vector from_byte_arrays(const ColumnType& column, const StringRef* strings, std::size_t count, Arena& arena) {
  if (column.type == TypeId::kVarchar) {
    for (std::size_t i = 0; i < count; ++i) require(is_valid_utf8(strings[i].view()), "text is not valid UTF-8");
  }
  if (column.type.is_string()) return flat_vector(strings);
  auto* decimals = arena.allocate<Int128>(count);
  for (std::size_t i = 0; i < count; ++i) decimals[i] = from_big_endian(strings[i].view());
  return checked_and_narrowed(column, flat_vector(decimals), count, arena);
}

std::optional<Int128> integer_from_bound(const ColumnType& column, std::string_view bytes) {
  if (column.physical == PhysicalType::kBoolean)
    return bytes.size() == 1 ? std::optional<Int128>(bytes[0]) : std::nullopt;
  if (column.value_bytes != 0 && bytes.size() != column.value_bytes) return std::nullopt;
  switch (column.conversion) {
    case Conversion::kNone:
      return load_signed(bytes.data(), bytes.size());
    case Conversion::kUnsigned:
      return load_unsigned(bytes.data(), bytes.size());
    case Conversion::kBigEndianDecimal:
      return try_big_endian(bytes);
    case Conversion::kMillis:
      return micros_from_millis(load_signed(bytes.data(), bytes.size()));
    case Conversion::kNanos:
      return micros_from_nanos(load<std::int64_t>(bytes.data()));
    case Conversion::kUuid:
      return from_uuid(bytes.data());
    default:
      return std::nullopt;
  }
}

std::optional<double> float_from_bound(const ColumnType& column, std::string_view bytes) {
  if (bytes.size() != column.value_bytes) return std::nullopt;
  if (column.conversion == Conversion::kFloat16) return from_float16(bytes.data());
  return bytes.size() == 4 ? load<float>(bytes.data()) : load<double>(bytes.data());
}

}  // namespace tiercel::parquet
