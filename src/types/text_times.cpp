// Dates, times, timestamps and intervals from text.
#include <algorithm>
#include <optional>

#include "types/core/date_arithmetic.h"
#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

using core::kMicrosPerDay;
using core::kMicrosPerSecond;
constexpr std::int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr std::int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
constexpr std::size_t kPlainDateBytes = 10;

bool take_number(TextCursor& cursor, std::size_t max_digits, std::int64_t& number) {
  const std::string_view digits = cursor.take_while(TextCursor::is_digit);
  if (digits.empty() || digits.size() > max_digits) return false;
  number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return true;
}

// What follows a point, in units of 10^-places. Further digits are dropped.
std::int64_t take_fraction(TextCursor& cursor, std::size_t places) {
  const std::string_view digits = cursor.take_while(TextCursor::is_digit);
  std::int64_t fraction = 0;
  for (std::size_t i = 0; i < places; ++i) fraction = fraction * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return fraction;
}

bool to_days(std::int64_t year, std::int64_t month, std::int64_t day, std::int32_t& days) {
  const core::CivilDate date = {static_cast<int>(year), static_cast<int>(month), static_cast<int>(day)};
  if (month < 1 || month > 12 || day < 1 || day > core::days_in_month(date.year, date.month)) return false;
  const std::int64_t wide = core::days_from_civil(date);
  days = static_cast<std::int32_t>(wide);
  return wide > -core::kInfiniteDate && wide < core::kInfiniteDate;
}

// The quick path: exactly YYYY-MM-DD.
bool parse_plain_date(std::string_view text, std::int32_t& days) {
  if (text.size() != kPlainDateBytes || text[4] != '-' || text[7] != '-') return false;
  bool all_digits = true;
  const auto pair = [&](std::size_t position) {
    all_digits &= TextCursor::is_digit(text[position]) && TextCursor::is_digit(text[position + 1]);
    return (text[position] - '0') * 10 + (text[position + 1] - '0');
  };
  const int year = pair(0) * 100 + pair(2);
  const int month = pair(5);
  const int day = pair(8);
  return all_digits && to_days(year, month, day, days);
}

bool take_date(TextCursor& cursor, std::int32_t& days) {
  const bool negative = cursor.take('-');
  std::int64_t year = 0;
  std::int64_t month = 0;
  std::int64_t day = 0;
  if (!take_number(cursor, 9, year)) return false;
  const char separator = cursor.peek();
  if (separator != '-' && separator != '/' && separator != '\\' && separator != ' ') return false;
  cursor.take(separator);
  if (!take_number(cursor, 2, month) || !cursor.take(separator) || !take_number(cursor, 2, day)) return false;
  if (cursor.take_ignoring_case(" (BC)")) return !negative && year != 0 && to_days(1 - year, month, day, days);
  return to_days(negative ? -year : year, month, day, days);
}

// The ":MM:SS.fffffffff" after the hours. The text may end after either colon.
bool take_minutes_and_seconds(TextCursor& cursor, std::int64_t& nanos) {
  std::int64_t minutes = 0;
  std::int64_t seconds = 0;
  std::int64_t fraction = 0;
  if (!cursor.take(':') || (!cursor.at_end() && !take_number(cursor, 2, minutes))) return false;
  if (cursor.take(':') && !cursor.at_end()) {
    if (!take_number(cursor, 2, seconds)) return false;
    if (cursor.take('.')) fraction = take_fraction(cursor, 9);
  }
  nanos = (minutes * kMicrosPerMinute + seconds * kMicrosPerSecond) * 1000 + fraction;
  return minutes < 60 && seconds < 60;
}

struct TimeOfDay {
  std::int64_t nanos = 0;
  std::optional<std::int64_t> offset_micros = 0;  // From UTC. Nothing for the name of a region.
};

bool parse_time_zone(TextCursor cursor, std::optional<std::int64_t>& offset_micros) {
  const bool spaced = cursor.skip_spaces();
  if (std::int64_t seconds = 0; take_utc_offset(cursor, seconds)) {
    offset_micros = seconds * kMicrosPerSecond;
    return cursor.at_end();
  }
  const std::string_view name = cursor.rest();
  if (!spaced) return name == "Z";
  if (is_utc_name(name)) return true;
  offset_micros = std::nullopt;
  return name.find('/') != std::string_view::npos && std::ranges::none_of(name, TextCursor::is_space);
}

bool parse_clock(TextCursor cursor, TimeOfDay& time) {
  std::int64_t hours = 0;
  if (!take_number(cursor, 9, hours) || hours > 24 || !take_minutes_and_seconds(cursor, time.nanos)) return false;
  time.nanos += hours * kMicrosPerHour * 1000;
  return time.nanos / 1000 <= kMicrosPerDay && (cursor.at_end() || parse_time_zone(cursor, time.offset_micros));
}

// A date, and perhaps a time.
bool parse_moment(TextCursor cursor, std::int32_t& days, TimeOfDay& time) {
  if (!take_date(cursor, days)) return false;
  if (cursor.at_end()) return true;
  if (!cursor.take('T') && !cursor.take(' ')) return false;
  cursor.skip_spaces();
  return parse_clock(cursor, time);
}

// 1 for 'infinity', -1 for '-infinity' and 0 for 'epoch'.
std::optional<int> parse_special_moment(TextCursor cursor) {
  const int sign = cursor.take('-') ? -1 : 1;
  if (equal_ignoring_case(cursor.rest(), "infinity") || equal_ignoring_case(cursor.rest(), "inf")) return sign;
  if (equal_ignoring_case(cursor.rest(), "epoch")) return 0;
  return std::nullopt;
}

struct IntervalUnit {
  std::string_view names;  // Each between spaces.
  std::int64_t months;
  std::int64_t days;
  std::int64_t micros;
};

constexpr IntervalUnit kSeconds = {" second seconds sec secs s ", 0, 0, kMicrosPerSecond};
constexpr IntervalUnit kIntervalUnits[] = {
    {" day days d dayofmonth ", 0, 1, 0},
    {" month months mon mons ", 1, 0, 0},
    {" year years yr yrs y ", 12, 0, 0},
    {" hour hours hr hrs h ", 0, 0, kMicrosPerHour},
    {" minute minutes min mins m ", 0, 0, kMicrosPerMinute},
    kSeconds,
    {" week weeks w weekofyear ", 0, 7, 0},
    {" quarter quarters ", 3, 0, 0},
    {" millisecond milliseconds msecond mseconds msec msecs ms ", 0, 0, 1000},
    {" microsecond microseconds usecond useconds usec usecs us ", 0, 0, 1},
    {" decade decades dec decs ", 120, 0, 0},
    {" century centuries cent c ", 1200, 0, 0},
    {" millennium millenniums millennia millenium mil mils ", 12000, 0, 0},
};

const IntervalUnit* find_interval_unit(std::string_view name) {
  const std::string word = ' ' + ascii_lower(name) + ' ';
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (unit.names.find(word) != std::string_view::npos) return &unit;
  }
  return nullptr;
}

// The fields are wide enough that no text can overflow them.
class IntervalSum {
 public:
  static constexpr std::size_t kFractionPlaces = 12;

  // Adds sign * whole.fraction units. A fraction passes into the smaller fields, but that of a year only into months.
  void add(const IntervalUnit& unit, int sign, Int128 whole, Int128 fraction) {
    constexpr Int128 kOne = core::power_of_ten(kFractionPlaces);
    if (unit.micros == 1) fraction = 0;
    const Int128 months = fraction * unit.months + (unit.months >= 12 ? kOne / 2 : 0);
    const Int128 days = fraction * unit.days + (unit.months >= 12 ? 0 : months % kOne * 30);
    const Int128 micros = fraction * unit.micros + days % kOne * kMicrosPerDay + kOne / 2;
    months_ += sign * (whole * unit.months + months / kOne);
    days_ += sign * (whole * unit.days + days / kOne);
    micros_ += sign * (whole * unit.micros + micros / kOne);
  }

  void add_micros(Int128 micros) { micros_ += micros; }

  bool finish(int sign, Interval& result) const {
    return !__builtin_mul_overflow(months_, sign, &result.months) &&
           !__builtin_mul_overflow(days_, sign, &result.days) && !__builtin_mul_overflow(micros_, sign, &result.micros);
  }

 private:
  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 micros_ = 0;
};

// "3 days", "-1.5h" or "01:30:00". A bare number counts seconds, if it is the whole text.
bool take_interval_term(TextCursor& cursor, bool is_first, IntervalSum& sum) {
  const int sign = cursor.take('-') ? -1 : 1;
  std::int64_t whole = 0;
  const std::string_view digits = cursor.take_while(TextCursor::is_digit);
  for (const char digit : digits) {
    if (__builtin_mul_overflow(whole, 10, &whole) || __builtin_add_overflow(whole, digit - '0', &whole)) return false;
  }
  if (digits.empty()) return false;
  if (cursor.peek() == ':') {
    std::int64_t nanos = 0;
    if (!take_minutes_and_seconds(cursor, nanos)) return false;
    sum.add_micros(sign * (Int128{whole} * kMicrosPerHour + nanos / 1000));
    return true;
  }
  const std::int64_t fraction = cursor.take('.') ? take_fraction(cursor, IntervalSum::kFractionPlaces) : 0;
  cursor.skip_spaces();
  const IntervalUnit* unit =
      is_first && cursor.at_end() ? &kSeconds : find_interval_unit(cursor.take_while(TextCursor::is_letter));
  if (unit != nullptr) sum.add(*unit, sign, whole, fraction);
  return unit != nullptr;
}

}  // namespace

bool take_utc_offset(TextCursor& cursor, std::int64_t& seconds) {
  TextCursor rest = cursor;
  const int sign = rest.take('-') ? -1 : 1;
  if (sign == 1 && !rest.take('+')) return false;
  std::int64_t unit = 3600;
  seconds = 0;
  do {
    std::string_view digits = rest.take_while(TextCursor::is_digit);
    if (digits.empty() || digits.size() % 2 != 0) return false;
    for (; !digits.empty(); digits.remove_prefix(2), unit /= 60) {
      if (unit == 0) return false;
      seconds += sign * unit * ((digits[0] - '0') * 10 + digits[1] - '0');
    }
  } while (rest.take(':'));
  cursor = rest;
  return true;
}

bool is_utc_name(std::string_view name) {
  constexpr std::string_view kNames[] = {"UTC", "GMT", "Etc/UTC", "Etc/GMT", "Z"};
  return std::ranges::any_of(kNames, [&](std::string_view known) { return equal_ignoring_case(name, known); });
}

bool parse_date(std::string_view text, std::int32_t& days) {
  if (parse_plain_date(text, days)) return true;
  TextCursor cursor(text);
  if (const std::optional<int> special = parse_special_moment(cursor)) {
    days = *special * core::kInfiniteDate;
    return true;
  }
  TimeOfDay time;
  return parse_moment(cursor, days, time);
}

bool parse_timestamp(std::string_view text, std::int64_t& micros) {
  return parse_timestamp_as(TypeId::kTimestamp, text, micros);
}

bool parse_timestamp_as(TypeId type, std::string_view text, std::int64_t& result) {
  const TextCursor cursor(text);
  if (const std::optional<int> special = parse_special_moment(cursor)) {
    result = *special * core::kInfiniteTimestamp;
    return true;
  }
  std::int32_t days = 0;
  TimeOfDay time;
  if (!parse_moment(cursor, days, time) || (type == TypeId::kTimestampTz && !time.offset_micros)) return false;
  const Int128 midnight = Int128{days} * kMicrosPerDay;
  Int128 ticks = type == TypeId::kTimestampNs ? midnight * 1000 + time.nanos : midnight + time.nanos / 1000;
  if (type == TypeId::kTimestampTz) ticks -= *time.offset_micros;
  if (type == TypeId::kTimestampS) ticks = core::reduce_scale<Int128>(ticks, kMicrosPerSecond) * kMicrosPerSecond;
  if (type == TypeId::kTimestampMs) ticks = core::reduce_scale<Int128>(ticks, 1000) * 1000;
  result = static_cast<std::int64_t>(ticks);
  return core::finite_timestamp(ticks).ok();
}

bool parse_time(std::string_view text, std::int64_t& micros) {
  const TextCursor cursor(text);
  TimeOfDay time;
  if (!parse_clock(cursor, time)) {
    time = {};
    if (std::int32_t days = 0; !parse_moment(cursor, days, time)) return false;
  }
  micros = time.nanos / 1000;
  return true;
}

bool parse_interval(std::string_view text, Interval& result) {
  TextCursor cursor(text);
  cursor.take('@');
  cursor.skip_spaces();
  IntervalSum sum;
  for (bool is_first = true; take_interval_term(cursor, is_first, sum); is_first = false) {
    cursor.skip_spaces();
    if (cursor.at_end()) return sum.finish(1, result);
    if (equal_ignoring_case(cursor.rest(), "ago")) return sum.finish(-1, result);
  }
  return false;
}

}  // namespace tiercel
