// Reading a format, and writing a moment in it.
#include "functions/time_format.h"

#include <algorithm>
#include <charconv>

#include "common/error.h"
#include "functions/moment.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxFieldBytes = 11;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

char* write_text(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

template <int kDigits>
char* write_number(std::int64_t value, bool padded, char* out) {
  if (!padded || value < 0 || value >= static_cast<std::int64_t>(core::power_of_ten(kDigits))) {
    return std::to_chars(out, out + kMaxFieldBytes, value).ptr;
  }
  auto rest = static_cast<std::uint32_t>(value);
  for (int digit = kDigits - 1; digit >= 0; --digit, rest /= 10) out[digit] = static_cast<char>('0' + rest % 10);
  return out + kDigits;
}

// The days before the year's first `first_day` are week 0.
std::int64_t week_of_year(std::int64_t days, std::int64_t first_day) {
  return (core::day_of_year(days) + 6 - (core::iso_day_of_week(days) + 7 - first_day) % 7) / 7;
}

char* write_date_field(TimeField field, std::int64_t days, core::CivilDate date, char* out) {
  switch (field.specifier) {
    case 'Y':
      return write_number<4>(date.year, true, out);
    case 'm':
      return write_number<2>(date.month, field.padded, out);
    case 'd':
      return write_number<2>(date.day, field.padded, out);
    case 'y':
      return write_number<2>(std::abs(date.year) % 100, field.padded, out);
    case 'j':
      return write_number<3>(core::day_of_year(days), field.padded, out);
    case 'a':
    case 'A':
      return write_text(kDayNames[core::iso_day_of_week(days) % 7].substr(0, field.specifier == 'a' ? 3 : 9), out);
    case 'b':
    case 'B':
      return write_text(kMonthNames[date.month - 1].substr(0, field.specifier == 'b' ? 3 : 9), out);
    case 'u':
      return write_number<1>(core::iso_day_of_week(days), true, out);
    case 'w':
      return write_number<1>(core::iso_day_of_week(days) % 7, true, out);
    case 'G':
      return write_number<4>(core::iso_year(days), true, out);
    case 'V':
      return write_number<2>(core::iso_week(days), true, out);
    default:
      return write_number<2>(week_of_year(days, field.specifier == 'W' ? 1 : 0), true, out);
  }
}

}  // namespace

TimeFormat::TimeFormat(std::string_view format) { append(format); }

void TimeFormat::append(std::string_view format) {
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || (++i < format.size() && format[i] == '%')) {
      fields_.push_back({.literal = format[i]});
      continue;
    }
    const bool padded = !format.substr(i).starts_with('-');
    if (!padded) ++i;
    if (i == format.size())
      throw Error(ErrorCode::kInvalidArgument, "the time format \"{}\" ends in the middle of a specifier", format);
    const char letter = format[i];
    if (std::string_view(padded ? "aAbBcdfgGhHIjmMnpSTuUVwWxXyYzZ" : "dHIjmMSy").find(letter) ==
        std::string_view::npos) {
      throw Error(ErrorCode::kInvalidArgument, "the time format \"{}\" has an unknown specifier at byte {}", format,
                  i + 1);
    }
    if (letter == 'c' || letter == 'x' || letter == 'X' || letter == 'T') {
      append(letter == 'c' ? "%x %X" : letter == 'x' ? "%Y-%m-%d" : "%H:%M:%S");
    } else {
      fields_.push_back({.specifier = letter == 'h' ? 'b' : letter, .padded = padded});
    }
    if (letter == 'z' || letter == 'Z') parsed_type_ = TypeId::kTimestampTz;
    if (letter == 'n' && parsed_type_ == TypeId::kTimestamp) parsed_type_ = TypeId::kTimestampNs;
  }
}

std::size_t TimeFormat::max_bytes() const {
  const auto literal_count = static_cast<std::size_t>(std::ranges::count(fields_, 0, &TimeField::specifier));
  return literal_count + (fields_.size() - literal_count) * kMaxFieldBytes;
}

std::int64_t TimeFormat::resolution_nanos() const {
  const auto has_any = [&](std::string_view specifiers) {
    return std::ranges::any_of(fields_,
                               [&](TimeField f) { return specifiers.find(f.specifier) != std::string_view::npos; });
  };
  if (has_any("gfn")) return 1;
  return kNanosPerSecond * (has_any("S") ? 1 : has_any("M") ? 60 : has_any("HIp") ? 3600 : 86'400);
}

char* TimeFormat::write(NanoMoment moment, bool has_zone, char* out) const {
  const core::CivilDate date = core::to_civil(moment.days);
  const auto seconds = static_cast<std::uint32_t>(moment.nanos / kNanosPerSecond);
  const std::int64_t fraction = moment.nanos % kNanosPerSecond;
  for (const TimeField field : fields_) {
    switch (field.specifier) {
      case 0:
        *out++ = field.literal;
        break;
      case 'H':
        out = write_number<2>(seconds / 3600, field.padded, out);
        break;
      case 'I':
        out = write_number<2>((seconds / 3600 + 11) % 12 + 1, field.padded, out);
        break;
      case 'M':
        out = write_number<2>(seconds / 60 % 60, field.padded, out);
        break;
      case 'S':
        out = write_number<2>(seconds % 60, field.padded, out);
        break;
      case 'g':
        out = write_number<3>(fraction / 1'000'000, true, out);
        break;
      case 'f':
        out = write_number<6>(fraction / 1000, true, out);
        break;
      case 'n':
        out = write_number<9>(fraction, true, out);
        break;
      case 'p':
        out = write_text(seconds < 12 * 3600 ? "AM" : "PM", out);
        break;
      case 'z':
        out = write_text("+00", out);
        break;
      case 'Z':
        out = write_text(has_zone ? "UTC" : "", out);
        break;
      default:
        out = write_date_field(field, moment.days, date, out);
    }
  }
  return out;
}

}  // namespace tiercel
