// Numbers, dates, times, intervals and UUIDs to text.
#include <fmt/compile.h>

#include <algorithm>

#include "types/core/calendar.h"
#include "types/text.h"

namespace tiercel {
namespace {

char* write(std::string_view text, char* out) { return std::copy(text.begin(), text.end(), out); }

char* write_two_digits(std::uint64_t value, char* out) {
  out[0] = static_cast<char>('0' + value / 10);
  out[1] = static_cast<char>('0' + value % 10);
  return out + 2;
}

// With zeros in front, up to `min_digits`.
char* write_digits(UInt128 value, std::ptrdiff_t min_digits, char* out) {
  constexpr int kChunkDigits = 19;
  constexpr auto kChunk = static_cast<UInt128>(core::power_of_ten(kChunkDigits));
  if (value >> 64 != 0) {
    return write_digits(value % kChunk, kChunkDigits, write_digits(value / kChunk, min_digits - kChunkDigits, out));
  }
  char* const end = fmt::format_to(out, FMT_COMPILE("{}"), static_cast<std::uint64_t>(value));
  const std::ptrdiff_t zeros = min_digits - (end - out);
  if (zeros <= 0) return end;
  std::copy_backward(out, end, end + zeros);
  std::fill_n(out, zeros, '0');
  return end + zeros;
}

// Writes the sign of a negative value, and returns the magnitude.
UInt128 write_sign(Int128 value, char*& out) {
  if (value >= 0) return static_cast<UInt128>(value);
  *out++ = '-';
  return -static_cast<UInt128>(value);
}

char* format_integer(Int128 value, char* out) {
  const UInt128 magnitude = write_sign(value, out);
  return write_digits(magnitude, 1, out);
}

char* format_decimal(const Type& type, Int128 value, char* out) {
  const int scale = type.scale();
  if (scale == 0) return format_integer(value, out);
  const UInt128 magnitude = write_sign(value, out);
  char* const end = write_digits(magnitude, scale + (type.precision() > scale ? 1 : 0), out);
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

char* format_infinity(bool negative, char* out) { return write(negative ? "-infinity" : "infinity", out); }

char* format_date(std::int64_t days, char* out) {
  if (days >= core::kInfiniteDate || days <= -core::kInfiniteDate) return format_infinity(days < 0, out);
  const core::CivilDate date = core::civil_from_days(days);
  out = write_digits(date.year > 0 ? date.year : 1 - date.year, 4, out);
  out = write_two_digits(date.month, write("-", out));
  out = write_two_digits(date.day, write("-", out));
  return date.year > 0 ? out : write(" (BC)", out);
}

template <int kPlaces = 6>
char* format_clock(std::uint64_t ticks, char* out) {
  constexpr auto kTicksPerSecond = static_cast<std::uint64_t>(core::power_of_ten(kPlaces));
  const std::uint64_t seconds = ticks / kTicksPerSecond;
  const std::uint64_t hours = seconds / 3600;
  out = hours < 100 ? write_two_digits(hours, out) : write_digits(hours, 1, out);
  out = write_two_digits(seconds / 60 % 60, write(":", out));
  out = write_two_digits(seconds % 60, write(":", out));
  if (ticks % kTicksPerSecond == 0) return out;
  out = write_digits(ticks % kTicksPerSecond, kPlaces, write(".", out));
  while (out[-1] == '0') --out;
  return out;
}

template <int kPlaces = 6>
char* format_timestamp(std::int64_t ticks, std::string_view zone, char* out) {
  constexpr auto kTicksPerDay = static_cast<std::int64_t>(86'400 * core::power_of_ten(kPlaces));
  if (ticks == core::kInfiniteTimestamp || ticks <= -core::kInfiniteTimestamp) return format_infinity(ticks < 0, out);
  const std::int64_t days = core::floor_divide(ticks, kTicksPerDay);
  return write(zone, format_clock<kPlaces>(ticks - days * kTicksPerDay, write(" ", format_date(days, out))));
}

char* format_uuid(Int128 value, char* out) {
  const UInt128 bits = static_cast<UInt128>(value ^ kInt128Min);
  for (int digit = 0; digit < 32; ++digit) {
    if (digit == 8 || digit == 12 || digit == 16 || digit == 20) *out++ = '-';
    *out++ = "0123456789abcdef"[static_cast<unsigned>(bits >> (124 - 4 * digit)) & 15];
  }
  return out;
}

// The shortest digits that read back as the value, with ".0" after what would look like an integer.
template <typename Float>
char* format_floating(Float value, char* out) {
  char* const end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  return std::any_of(out, end, [](char c) { return c == '.' || c > '9'; }) ? end : write(".0", end);
}

}  // namespace

char* format_integral(const Type& type, Int128 value, char* out) {
  switch (type.id()) {
    case TypeId::kBoolean:
      return write(value != 0 ? "true" : "false", out);
    case TypeId::kDecimal:
      return format_decimal(type, value, out);
    case TypeId::kDate:
      return format_date(static_cast<std::int32_t>(value), out);
    case TypeId::kTimestamp:
    case TypeId::kTimestampS:
    case TypeId::kTimestampMs:
      return format_timestamp(static_cast<std::int64_t>(value), "", out);
    case TypeId::kTimestampTz:
      return format_timestamp(static_cast<std::int64_t>(value), "+00", out);
    case TypeId::kTimestampNs:
      return format_timestamp<9>(static_cast<std::int64_t>(value), "", out);
    case TypeId::kTime:
      return format_clock(static_cast<std::uint64_t>(value), out);
    case TypeId::kUuid:
      return format_uuid(value, out);
    default:
      return format_integer(value, out);
  }
}

char* format_float(float value, char* out) { return format_floating(value, out); }

char* format_double(double value, char* out) { return format_floating(value, out); }

char* format_interval(Interval value, char* out) {
  char* const begin = out;
  const auto write_field = [&](std::int32_t count, std::string_view unit) {
    if (count == 0) return;
    out = write(count == 1 || count == -1 ? " " : "s ", write(unit, format_integer(count, out)));
  };
  write_field(value.months / 12, " year");
  write_field(value.months % 12, " month");
  write_field(value.days, " day");
  if (value.micros == 0 && out != begin) return out - 1;
  const UInt128 micros = write_sign(value.micros, out);
  return format_clock(static_cast<std::uint64_t>(micros), out);
}

}  // namespace tiercel
