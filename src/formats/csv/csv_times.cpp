#include "formats/csv/csv_times.h"

#include <span>

#include "functions/moment.h"
#include "types/core/date_arithmetic.h"
#include "types/text_cursor.h"

namespace tiercel::csv {
namespace {

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
constexpr std::int32_t kFirstShortYear = 69;  // As in POSIX, 69 is 1969 and 68 is 2068.

struct Digits {
  std::int32_t value = 0;
  std::size_t count = 0;

  bool is_short() const { return count == 1 || count == 2; }
};

Digits take_digits(TextCursor& cursor) {
  const std::string_view text = cursor.take_while(TextCursor::is_digit);
  Digits digits{.count = text.size()};
  for (const char digit : text.substr(0, 9)) digits.value = digits.value * 10 + (digit - '0');
  return digits;
}

// The position from 1 of a name, which may be cut to three letters or more, or 0. The cursor moves only if it is one.
std::int32_t take_name(TextCursor& cursor, std::span<const std::string_view> names) {
  TextCursor rest = cursor;
  const std::string_view word = rest.take_while(TextCursor::is_letter);
  for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
    if (!equal_ignoring_case(word, names[i].substr(0, word.size()))) continue;
    rest.take('.');
    cursor = rest;
    return static_cast<std::int32_t>(i) + 1;
  }
  return 0;
}

void skip_gap(TextCursor& cursor) {
  for (const char mark : {'-', '/', '.', ','}) {
    if (cursor.take(mark)) break;
  }
  cursor.skip_spaces();
}

void skip_ordinal_suffix(TextCursor& cursor) {
  for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
    if (cursor.take_ignoring_case(suffix)) break;
  }
}

bool set_year(Digits year, WrittenMoment& moment) {
  moment.year = year.count == 2 ? year.value + (year.value < kFirstShortYear ? 2000 : 1900) : year.value;
  return year.count == 2 || year.count == 4;
}

// What follows the month in "Jan 31, 2024".
bool take_day_and_year(TextCursor& cursor, WrittenMoment& moment) {
  skip_gap(cursor);
  const Digits day = take_digits(cursor);
  moment.second = day.value;
  skip_ordinal_suffix(cursor);
  skip_gap(cursor);
  return day.is_short() && set_year(take_digits(cursor), moment);
}

// What follows the month in "31 Jan 2024" or "2024-Jan-31".
bool take_after_month_name(TextCursor& cursor, Digits before, WrittenMoment& moment) {
  skip_gap(cursor);
  const Digits after = take_digits(cursor);
  const Digits& day = before.count == 4 ? after : before;
  moment.second = day.value;
  return day.is_short() && set_year(before.count == 4 ? before : after, moment);
}

// What follows the first of three numbers.
bool take_numeric_date(TextCursor& cursor, Digits first, WrittenMoment& moment) {
  const char mark = cursor.peek();
  if ((mark != '-' && mark != '/' && mark != '.') || !cursor.take(mark)) return false;
  const Digits second = take_digits(cursor);
  if (!second.is_short() || !cursor.take(mark)) return false;
  const Digits third = take_digits(cursor);
  if (first.count == 4) {
    moment = {.year = first.value, .first = second.value, .second = third.value};
    return third.is_short();
  }
  moment = {.first = first.value, .second = second.value, .has_open_order = true, .has_points = mark == '.'};
  // 1.2.10 is a version, and 12-10-11 as likely a code.
  const bool allows_short_year = mark == '/' || (mark == '.' && first.count == 2 && second.count == 2);
  return first.is_short() && set_year(third, moment) && (third.count == 4 || allows_short_year);
}

bool take_date(TextCursor& cursor, WrittenMoment& moment) {
  if (take_name(cursor, kDayNames) != 0) skip_gap(cursor);
  moment.first = take_name(cursor, kMonthNames);
  if (moment.first != 0) return take_day_and_year(cursor, moment);
  const Digits first = take_digits(cursor);
  TextCursor named = cursor;
  if (TextCursor::is_letter(named.peek())) skip_ordinal_suffix(named);
  skip_gap(named);
  moment.first = take_name(named, kMonthNames);
  if (moment.first == 0) return take_numeric_date(cursor, first, moment);
  cursor = named;
  return take_after_month_name(cursor, first, moment);
}

bool take_sixtieths(TextCursor& cursor, std::int64_t& value) {
  const Digits digits = take_digits(cursor);
  value = digits.value;
  return digits.count == 2 && digits.value < 60;
}

bool take_fraction(TextCursor& cursor, std::int64_t& nanos) {
  if (!cursor.take('.') && !cursor.take(',')) return true;
  const Digits digits = take_digits(cursor);
  if (digits.count == 0 || digits.count > 9) return false;
  nanos = digits.value * static_cast<std::int64_t>(core::power_of_ten(9 - static_cast<int>(digits.count)));
  return true;
}

bool take_half_of_day(TextCursor& cursor, std::int32_t& hours) {
  if (!cursor.skip_spaces()) cursor.take_ignoring_case("\u202f");
  const bool is_late = cursor.take_ignoring_case("pm") || cursor.take_ignoring_case("p.m.");
  if (!is_late && !cursor.take_ignoring_case("am") && !cursor.take_ignoring_case("a.m.")) return hours < 24;
  const bool is_on_dial = hours >= 1 && hours <= 12;
  hours = hours % 12 + (is_late ? 12 : 0);
  return is_on_dial;
}

// All the rest of the text.
std::optional<WrittenClock> read_clock(TextCursor cursor) {
  WrittenClock clock;
  Digits hours = take_digits(cursor);
  std::int64_t minutes = 0;
  std::int64_t seconds = 0;
  if (!hours.is_short() || !cursor.take(':') || !take_sixtieths(cursor, minutes)) return std::nullopt;
  if (cursor.take(':') && (!take_sixtieths(cursor, seconds) || !take_fraction(cursor, clock.nanos)))
    return std::nullopt;
  if (!take_half_of_day(cursor, hours.value)) return std::nullopt;
  clock.nanos += ((hours.value * 60 + minutes) * 60 + seconds) * kNanosPerSecond;
  cursor.skip_spaces();
  if (cursor.at_end()) return clock;
  std::int64_t offset = 0;
  if (!is_utc_name(cursor.rest()) && (!take_utc_offset(cursor, offset) || !cursor.at_end())) return std::nullopt;
  clock.offset_seconds = offset;
  return clock;
}

}  // namespace

std::optional<std::int32_t> WrittenMoment::days(DayOrder order) const {
  if (infinity_sign != 0) return infinity_sign * core::kInfiniteDate;
  if (has_open_order && order == DayOrder::kUnknown) return std::nullopt;
  const bool is_day_first = has_open_order && order == DayOrder::kDayFirst;
  const core::CivilDate date{year, is_day_first ? second : first, is_day_first ? first : second};
  if (year < 1 || date.month < 1 || date.month > 12 || date.day < 1) return std::nullopt;
  if (date.day > core::days_in_month(year, date.month)) return std::nullopt;
  return static_cast<std::int32_t>(core::days_from_civil(date));
}

std::optional<std::int64_t> WrittenMoment::on_day(std::int32_t day, TypeId type) const {
  if (type == TypeId::kDate) return clock ? std::nullopt : std::optional<std::int64_t>(day);
  if (infinity_sign != 0) return infinity_sign * core::kInfiniteTimestamp;
  const WrittenClock time = clock.value_or(WrittenClock{});
  const std::int64_t micros = day * core::kMicrosPerDay - time.offset_seconds.value_or(0) * core::kMicrosPerSecond;
  if (type == TypeId::kTimestampNs) {
    const core::Checked<std::int64_t> nanos = core::finite_timestamp(Int128{micros} * 1000 + time.nanos);
    return nanos.ok() ? std::optional(nanos.value) : std::nullopt;
  }
  if (time.nanos % 1000 != 0 || (time.offset_seconds && type != TypeId::kTimestampTz)) return std::nullopt;
  return micros + time.nanos / 1000;
}

std::optional<WrittenMoment> read_moment(std::string_view text) {
  if (text == "infinity" || text == "-infinity") return WrittenMoment{.infinity_sign = text.front() == '-' ? -1 : 1};
  TextCursor cursor(text);
  WrittenMoment moment;
  if (!take_date(cursor, moment)) return std::nullopt;
  if (cursor.at_end()) return moment;
  if (!cursor.take('T')) cursor.take(',');
  cursor.skip_spaces();
  moment.clock = read_clock(cursor);
  return moment.clock ? std::optional(moment) : std::nullopt;
}

std::optional<std::int64_t> read_time_of_day(std::string_view text) {
  const std::optional<WrittenClock> clock = read_clock(TextCursor(text));
  if (!clock || clock->offset_seconds || clock->nanos % 1000 != 0) return std::nullopt;
  return clock->nanos / 1000;
}

}  // namespace tiercel::csv
