#include "formats/csv/csv_evidence.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "formats/csv/csv_plain_values.h"

namespace tiercel::csv {
namespace {

using Basis = Reading::Basis;

// TIMESTAMP_NS reaches at least this far from 1970.
constexpr std::int64_t kNearDays = 100'000;

// Spellings. "Point" and "comma" name the decimal mark, and the other may set thousands apart.
constexpr std::uint32_t kTrueFalse = 1 << 0;
constexpr std::uint32_t kYesNo = 1 << 1;
constexpr std::uint32_t kPointInteger = 1 << 2;
constexpr std::uint32_t kPointDouble = 1 << 3;
constexpr std::uint32_t kCommaInteger = 1 << 4;
constexpr std::uint32_t kCommaDouble = 1 << 5;
constexpr std::uint32_t kDateFormat = 1 << 6;
constexpr std::uint32_t kTimestampFormat = 1 << 7;
constexpr std::uint32_t kTime = 1 << 8;
constexpr std::uint32_t kDate = 1 << 9;
constexpr std::uint32_t kTimestamp = 1 << 10;
constexpr std::uint32_t kTimestampTz = 1 << 11;
constexpr std::uint32_t kTimestampNs = 1 << 12;
constexpr std::uint32_t kDayFirst = 1 << 13;
constexpr std::uint32_t kMonthFirst = 1 << 14;

constexpr std::uint32_t kPoint = kPointInteger | kPointDouble;
constexpr std::uint32_t kComma = kCommaInteger | kCommaDouble;
constexpr std::uint32_t kIntegers = kPointInteger | kCommaInteger;
constexpr std::uint32_t kDoubles = kPointDouble | kCommaDouble;
constexpr std::uint32_t kNumbers = kPoint | kComma;
constexpr std::uint32_t kFormats = kDateFormat | kTimestampFormat;
constexpr std::uint32_t kTimestamps = kTimestamp | kTimestampTz | kTimestampNs;
constexpr std::uint32_t kMoments = kDate | kTimestamps;
constexpr std::uint32_t kOrders = kDayFirst | kMonthFirst;

constexpr std::pair<std::uint32_t, TypeId> kMomentTypes[] = {{kDate, TypeId::kDate},
                                                             {kTimestamp, TypeId::kTimestamp},
                                                             {kTimestampTz, TypeId::kTimestampTz},
                                                             {kTimestampNs, TypeId::kTimestampNs}};

// Signs.
constexpr std::uint32_t kSawValue = 1 << 0;
constexpr std::uint32_t kSawTrue = 1 << 1;
constexpr std::uint32_t kSawFalse = 1 << 2;
constexpr std::uint32_t kSawPoint = 1 << 3;
constexpr std::uint32_t kSawComma = 1 << 4;
constexpr std::uint32_t kSawBareInteger = 1 << 5;
constexpr std::uint32_t kSawFraction = 1 << 6;
constexpr std::uint32_t kSawCode = 1 << 7;
constexpr std::uint32_t kSawOpenOrder = 1 << 8;
constexpr std::uint32_t kSawTwoWayDate = 1 << 9;

std::uint32_t spellings_of(const Type& type) {
  if (type == TypeId::kBoolean) return kTrueFalse | kYesNo;
  if (type.is_integer()) return kIntegers;
  if (type.is_floating()) return kDoubles;
  if (type == TypeId::kTime) return kTime;
  if (type == TypeId::kDate) return kDate | kDateFormat | kOrders;
  for (const auto& [spelling, id] : kMomentTypes) {
    if (type == id) return spelling | kTimestampFormat | kOrders;
  }
  return 0;
}

std::uint32_t allowed_spellings(const ReadOptions& options, const std::optional<Type>& declared) {
  std::uint32_t spellings = options.type_candidates ? 0 : ~std::uint32_t{0};
  if (declared) {
    spellings = declared->is_numeric() ? kNumbers : 0;
    if (*declared == TypeId::kDate || declared->is_timestamp()) spellings = kMoments | kOrders;
  } else if (options.type_candidates) {
    for (const Type& type : *options.type_candidates) {
      if (spellings_of(type) == 0 && type != TypeId::kVarchar) {
        throw Error(ErrorCode::kUnsupported, "{} is not supported among auto_type_candidates", type.name())
            .hint("give it to a column with the option types");
      }
      spellings |= spellings_of(type);
    }
  }
  if (!options.date_format) spellings &= ~kDateFormat;
  if (!options.timestamp_format) spellings &= ~kTimestampFormat;
  if (options.decimal_mark == '.' || options.thousands_mark == ',') spellings &= ~kComma;
  if (options.decimal_mark == ',' || options.thousands_mark == '.') spellings &= ~kPoint;
  return spellings & (2 * kMonthFirst - 1);
}

}  // namespace

std::optional<bool> read_truth(std::string_view text, bool yes_no) {
  const auto is = [&](std::string_view word) { return equal_ignoring_case(text, word); };
  if (is("true") || (yes_no && (is("yes") || is("t")))) return true;
  if (is("false") || (yes_no && (is("no") || is("f")))) return false;
  return std::nullopt;
}

bool looks_like_value(std::string_view text) {
  if (text.find_first_of("0123456789") == std::string_view::npos) return read_truth(text, false).has_value();
  if (text.find_first_not_of("0123456789+-.,:/ ") == std::string_view::npos) return true;
  return WrittenNumber(text, {}).is_valid() || read_moment(text) || read_time_of_day(text);
}

bool has_null_like_value(const Dialect& dialect) { return std::ranges::any_of(dialect.null_texts, looks_like_value); }

Evidence::Evidence(const ReadOptions& options, const std::optional<Type>& declared)
    : options_(&options), declared_(declared), spellings_(allowed_spellings(options, declared)) {}

bool Evidence::has_values() const { return saw(kSawValue); }

bool Evidence::is_closed() const { return !has(~kOrders); }

bool Evidence::add_if_plain(std::string_view text) {
  std::int64_t integer = 0;
  std::int32_t days = 0;
  PlainNumber number;
  if (has(kFormats) || declared_) return false;
  if (has(kNumbers) && parse_plain_number(text, '.', number) && number.scale != 3) {
    spellings_ &= number.scale == 0 ? kNumbers : kPointDouble;
    signs_ |= kSawValue | (number.scale == 0 ? kSawBareInteger : kSawPoint | kSawFraction);
    if (number.scale == 0) note_integer(static_cast<std::int64_t>(number.negative ? 0 - number.digits : number.digits));
  } else if (has(kMoments) && parse_plain_date(text, days) && std::abs(days) < kNearDays) {
    spellings_ &= kMoments | kOrders;
    signs_ |= kSawValue;
  } else if (has(kMoments) && parse_plain_timestamp(text, integer) &&
             std::abs(integer) < kNearDays * core::kMicrosPerDay) {
    spellings_ &= kTimestamps | kOrders;
    signs_ |= kSawValue;
  } else {
    return false;
  }
  return true;
}

void Evidence::add(std::string_view text) {
  if (add_if_plain(text)) return;
  Bits fitting = fit_word(text);
  if (has(kNumbers)) fitting |= fit_number(text);
  if (has(kMoments)) fitting |= fit_moment(text);
  if (has(kTime) && read_time_of_day(text)) fitting |= kTime;
  if (has(kDateFormat) && options_->date_format->format.parse(text)) fitting |= kDateFormat;
  if (has(kTimestampFormat) && options_->timestamp_format->format.parse(text)) fitting |= kTimestampFormat;
  signs_ |= kSawValue;
  // What does not fit a declared type is an error of its own, and says nothing of the other values.
  if (!declared_ || has(fitting & ~kOrders)) spellings_ &= fitting;
}

Evidence::Bits Evidence::fit_word(std::string_view text) {
  const std::optional<bool> truth = has(kYesNo) ? read_truth(text, true) : std::nullopt;
  if (!truth) return 0;
  signs_ |= *truth ? kSawTrue : kSawFalse;
  return kYesNo | (read_truth(text, false) ? kTrueFalse : 0);
}

Evidence::Bits Evidence::fit_number(std::string_view text) {
  Bits fitting = 0;
  for (const auto& [spellings, mark] : {std::pair(kPoint, '.'), std::pair(kComma, ',')}) {
    if (!has(spellings)) continue;
    const WrittenNumber number(text, style_with(mark));
    if (const std::optional<std::int64_t> integer = number.as_integer()) {
      note_integer(*integer);
      fitting |= spellings & kIntegers;
    }
    if (declared_ ? !number.is_valid() : !number.as_double()) continue;
    fitting |= spellings & kDoubles;
    signs_ |= (number.has_fraction() ? kSawFraction : 0) | (number.may_be_code() ? kSawCode : 0);
  }
  const Bits marks = (text.find('.') != text.npos ? kSawPoint : 0) | (text.find(',') != text.npos ? kSawComma : 0);
  if (fitting != 0) signs_ |= marks != 0 ? marks : kSawBareInteger;
  return fitting;
}

Evidence::Bits Evidence::fit_moment(std::string_view text) {
  const std::optional<WrittenMoment> moment = read_moment(text);
  if (!moment) return 0;
  const std::optional<std::int32_t> day_first = moment->days(DayOrder::kDayFirst);
  const std::optional<std::int32_t> month_first = moment->days(DayOrder::kMonthFirst);
  Bits fitting = (day_first ? kDayFirst : 0) | (month_first ? kMonthFirst : 0);
  if (!has(fitting)) return 0;
  if (moment->has_open_order) signs_ |= kSawOpenOrder;
  if (day_first && month_first && day_first != month_first && !moment->has_points) signs_ |= kSawTwoWayDate;
  for (const auto& [spelling, type] : kMomentTypes) {
    if (has(spelling) && moment->on_day(day_first ? *day_first : *month_first, type)) fitting |= spelling;
  }
  return fitting;
}

void Evidence::note_integer(std::int64_t value) {
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
}

NumberStyle Evidence::style_with(char decimal_mark) const {
  return {decimal_mark, options_->thousands_mark.value_or(decimal_mark == '.' ? ',' : '.')};
}

void Evidence::merge(const Evidence& other) {
  Bits spellings = spellings_ & other.spellings_;
  if ((spellings & kOrders) == 0) spellings &= ~kMoments;
  if (!declared_ || (spellings & ~kOrders) != 0) spellings_ = spellings;
  signs_ |= other.signs_;
  note_integer(other.min_);
  note_integer(other.max_);
}

void Evidence::require_at_least(const Type& type) {
  if (declared_) return;
  floor_ = type;
  Bits wider = 0;
  if (type.is_integer()) wider = kDoubles;
  if (type == TypeId::kDate || type == TypeId::kTimestamp) wider = kTimestamps | kTimestampFormat;
  spellings_ &= spellings_of(type) | wider;
  signs_ |= kSawTrue | kSawFalse | (type.is_floating() ? kSawFraction : 0);
}

std::optional<char> Evidence::decimal_mark() const {
  if (!saw(kSawPoint | kSawComma) || has(kPoint) == has(kComma)) return std::nullopt;
  return has(kPoint) ? '.' : ',';
}

bool Evidence::fits_both_marks() const { return saw(kSawPoint | kSawComma) && has(kPoint) && has(kComma); }

DayOrder Evidence::day_order() const {
  if (!has(kMoments) || has(kDayFirst) == has(kMonthFirst)) return DayOrder::kUnknown;
  return has(kDayFirst) ? DayOrder::kDayFirst : DayOrder::kMonthFirst;
}

// Both styles fit only if each mark has three digits after it, as in 1,234 or 1.234.
void Evidence::choose_number_style(const Conventions& conventions, Reading& reading) const {
  char mark = has(kPoint) ? '.' : ',';
  if (has(kPoint) && has(kComma)) {
    mark = conventions.decimal_mark.value_or('.');
    // Those who write decimal commas separate fields with semicolons, and write 950 beside 1.200.
    const bool is_in_doubt = saw(kSawComma) ? conventions.delimiter != ","
                                            : saw(kSawPoint) && saw(kSawBareInteger) && conventions.delimiter == ";";
    if (is_in_doubt && !conventions.decimal_mark) reading.basis = Basis::kTwoWays;
  }
  reading.numbers = style_with(mark);
  // A thousands mark that has not been seen could turn out to be the decimal mark.
  if (!options_->thousands_mark && !saw(mark == '.' ? kSawComma : kSawPoint)) reading.numbers.thousands_mark = 0;
  reading.takes_codes = saw(kSawFraction);
}

void Evidence::choose_number_type(Reading& reading) const {
  const Bits style = reading.numbers.decimal_mark == '.' ? kPoint : kComma;
  const std::vector<Type> candidates =
      options_->type_candidates.value_or(std::vector<Type>{TypeId::kBigInt, TypeId::kDouble});
  const auto is_candidate = [&](const Type& type) { return std::ranges::count(candidates, type) != 0; };
  for (const Type type : {TypeId::kUTinyInt, TypeId::kTinyInt, TypeId::kUSmallInt, TypeId::kSmallInt, TypeId::kUInteger,
                          TypeId::kInteger, TypeId::kBigInt, TypeId::kUBigInt, TypeId::kHugeInt}) {
    const bool is_narrower = floor_ && floor_->is_integer() && !type.range().contains(floor_->range());
    if (!has(style & kIntegers) || !is_candidate(type) || !type.range().contains({min_, max_}) || is_narrower) continue;
    reading.type = type;
    return;
  }
  if (!has(style & kDoubles) || (saw(kSawCode) && !saw(kSawFraction))) {
    reading.basis = Basis::kIncomplete;
  } else {
    reading.type = is_candidate(TypeId::kDouble) ? TypeId::kDouble : TypeId::kFloat;
  }
}

void Evidence::choose_day_order(const Conventions& conventions, Reading& reading) const {
  reading.day_order = day_order() != DayOrder::kUnknown ? day_order() : conventions.day_order;
  if (reading.day_order != DayOrder::kUnknown || !saw(kSawOpenOrder)) return;
  if (saw(kSawTwoWayDate)) {
    reading.basis = Basis::kTwoWays;
  } else {
    reading.day_order = DayOrder::kDayFirst;
    reading.basis = Basis::kIncomplete;
  }
}

Reading Evidence::declared_reading(const Conventions& conventions) const {
  Reading reading{.type = *declared_, .is_declared = true};
  if (declared_->is_numeric()) choose_number_style(conventions, reading);
  if (*declared_ == TypeId::kDate) reading.format = options_->date_format;
  if (declared_->is_timestamp()) reading.format = options_->timestamp_format;
  if (has(kMoments) && !reading.format) choose_day_order(conventions, reading);
  return reading;
}

Reading Evidence::reading(const Conventions& conventions) const {
  if (declared_) return declared_reading(conventions);
  Reading reading;
  if (is_closed()) return reading;
  if (!has_values() && !floor_) return {.basis = Basis::kNoValues};
  if (has(kFormats)) {
    reading.format = has(kDateFormat) ? options_->date_format : options_->timestamp_format;
    reading.type = has(kDateFormat) ? TypeId::kDate : reading.format->format.parsed_type();
  } else if (has(kYesNo)) {
    // A column of nothing but F or NO is as likely one of codes.
    const bool is_boolean = has(kTrueFalse) || (saw(kSawTrue) && saw(kSawFalse));
    if (!is_boolean) return {.basis = Basis::kIncomplete};
    reading.type = TypeId::kBoolean;
    reading.takes_yes_no = !has(kTrueFalse);
  } else if (has(kNumbers)) {
    choose_number_style(conventions, reading);
    choose_number_type(reading);
  } else if (has(kMoments)) {
    reading.type = std::ranges::find_if(kMomentTypes, [&](const auto& known) { return has(known.first); })->second;
    choose_day_order(conventions, reading);
  } else {
    reading.type = TypeId::kTime;
  }
  return reading;
}

}  // namespace tiercel::csv
