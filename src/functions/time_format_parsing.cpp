// Reading a moment in a format.
#include <algorithm>

#include "functions/moment.h"
#include "functions/time_format.h"
#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

using std::int64_t;

constexpr int64_t kDefaultYear = 1900;

// Takes one field after another, and then works out the moment. What the text leaves out is from 1900-01-01 00:00.
class FieldReader {
 public:
  explicit FieldReader(std::string_view text) : cursor_(text) {}

  // A run of spaces in the format matches any run in the text, and none is needed at either end.
  bool take(TimeField field) {
    const bool is_space = TextCursor::is_space(field.literal);
    const bool after_space = std::exchange(after_space_, is_space);
    if (is_space) return cursor_.skip_spaces() || after_space || cursor_.at_end();
    return field.specifier == 0 ? cursor_.take(field.literal) : take_specifier(field.specifier);
  }

  std::optional<Int128> nanos() const {
    const std::optional<int64_t> days = date();
    if (!cursor_.at_end() || !days || (afternoon_ && hour_ > 12)) return std::nullopt;
    const int64_t hour = afternoon_ ? hour_ % 12 + (*afternoon_ ? 12 : 0) : hour_;
    const int64_t seconds = *days * 86'400 + hour * 3600 + minute_ * 60 + second_ - offset_seconds_;
    return Int128{seconds} * 1'000'000'000 + fraction_nanos_;
  }

 private:
  bool take_specifier(char letter) {
    switch (letter) {
      case 'Y':
        return take_number(4, 0, 9999, year_.emplace());
      case 'y':
        if (!take_number(2, 0, 99, year_.emplace())) return false;
        *year_ += *year_ < 69 ? 2000 : 1900;
        return true;
      case 'G':
        return take_number(4, 0, 9999, iso_year_.emplace());
      case 'm':
        return take_number(2, 1, 12, month_.emplace());
      case 'b':
      case 'B':
        return take_name(kMonthNames, letter == 'b', 1, month_.emplace());
      case 'd':
        return take_number(2, 1, 31, day_.emplace());
      case 'j':
        return take_number(3, 1, 366, day_of_year_.emplace());
      case 'a':
      case 'A':
        return take_name(kDayNames, letter == 'a', 0, weekday_.emplace());
      case 'w':
        return take_number(1, 0, 6, weekday_.emplace());
      case 'u':
        return take_number(1, 1, 7, weekday_.emplace());
      case 'U':
      case 'W':
      case 'V':
        week_kind_ = letter;
        return take_number(2, letter == 'V' ? 1 : 0, 53, week_);
      default:
        return take_time_specifier(letter);
    }
  }

  bool take_time_specifier(char letter) {
    switch (letter) {
      case 'H':
        return take_number(2, 0, 23, hour_);
      case 'I':
        return take_number(2, 1, 12, hour_);
      case 'M':
        return take_number(2, 0, 59, minute_);
      case 'S':
        return take_number(2, 0, 59, second_);
      case 'p':
        afternoon_ = cursor_.take_ignoring_case("pm");
        return *afternoon_ || cursor_.take_ignoring_case("am");
      case 'z':
        return take_utc_offset(cursor_, offset_seconds_) || cursor_.take('Z');
      case 'Z':
        return is_utc_name(cursor_.take_while([](char c) { return TextCursor::is_letter(c) || c == '/'; }));
      default:
        return take_fraction(letter == 'g' ? 3 : letter == 'f' ? 6 : 9);
    }
  }

  bool take_number(int max_digits, int64_t min, int64_t max, int64_t& number) {
    const std::string_view digits =
        cursor_.take_while([&](char c) { return max_digits-- > 0 && TextCursor::is_digit(c); });
    number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return !digits.empty() && number >= min && number <= max;
  }

  bool take_fraction(int max_digits) {
    const std::size_t before = cursor_.rest().size();
    if (!take_number(max_digits, 0, INT64_MAX, fraction_nanos_)) return false;
    for (std::size_t places = before - cursor_.rest().size(); places < 9; ++places) fraction_nanos_ *= 10;
    return true;
  }

  bool take_name(std::span<const std::string_view> names, bool abbreviated, int64_t first, int64_t& number) {
    number = first;
    for (const std::string_view name : names) {
      if (cursor_.take_ignoring_case(abbreviated ? name.substr(0, 3) : name)) return true;
      ++number;
    }
    return false;
  }

  std::optional<int64_t> date() const {
    const int64_t year = year_.value_or(kDefaultYear);
    const int64_t new_year = core::from_civil({static_cast<std::int32_t>(year), 1, 1});
    if (!month_ && !day_) {
      if (day_of_year_) return new_year + *day_of_year_ - 1;
      if (!year_ && (week_kind_ == 'V' || iso_year_)) return iso_week_date();
      if (week_kind_ == 'U' || week_kind_ == 'W') return week_date(new_year, week_kind_ == 'W' ? 1 : 0);
    }
    const core::Checked<std::int32_t> date = core::make_date(year, month_.value_or(1), day_.value_or(1));
    return date.ok() ? std::optional<int64_t>(date.value) : std::nullopt;
  }

  // The 4th of January is always in week 1.
  int64_t iso_week_date() const {
    const int64_t fourth = core::from_civil({static_cast<std::int32_t>(iso_year_.value_or(kDefaultYear)), 1, 4});
    return fourth - core::iso_day_of_week(fourth) + 1 + (week_ - 1) * 7 + (weekday_.value_or(1) + 6) % 7;
  }

  int64_t week_date(int64_t new_year, int64_t first_day) const {
    const int64_t first_week = new_year + (first_day + 7 - core::iso_day_of_week(new_year) % 7) % 7;
    return first_week + (week_ - 1) * 7 + (weekday_.value_or(first_day) + 7 - first_day) % 7;
  }

  TextCursor cursor_;
  bool after_space_ = true;
  std::optional<int64_t> year_, iso_year_, month_, day_, day_of_year_, weekday_;
  char week_kind_ = 0;
  int64_t week_ = 1;
  int64_t hour_ = 0, minute_ = 0, second_ = 0, fraction_nanos_ = 0, offset_seconds_ = 0;
  std::optional<bool> afternoon_;
};

std::optional<Int128> read_nanos(std::span<const TimeField> fields, std::string_view text) {
  FieldReader reader(text);
  for (const TimeField field : fields) {
    if (!reader.take(field)) return std::nullopt;
  }
  return reader.nanos();
}

}  // namespace

std::optional<int64_t> TimeFormat::parse(std::string_view text) const {
  if (const std::optional<Int128> nanos = read_nanos(fields_, text)) {
    const core::Checked<int64_t> ticks = core::finite_timestamp(
        parsed_type_ == TypeId::kTimestampNs ? *nanos : core::reduce_scale<Int128>(*nanos, 1000));
    return ticks.ok() ? std::optional(ticks.value) : std::nullopt;
  }
  // 'infinity', '-infinity' and 'epoch' have every format.
  int64_t special = 0;
  const bool is_word = std::ranges::none_of(text, TextCursor::is_digit);
  return is_word && parse_timestamp(text, special) ? std::optional(special) : std::nullopt;
}

}  // namespace tiercel
