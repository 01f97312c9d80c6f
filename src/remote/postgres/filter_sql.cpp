#include "remote/postgres/filter_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "types/core/calendar.h"
#include "types/text.h"

namespace tiercel::postgres {
namespace {

constexpr std::size_t kMaxListedValues = 1000;
constexpr UInt128 kMaxSearchedBits = UInt128{1} << 20;
// The years 1 to 9999, which both sides spell alike.
constexpr IntegerRange kPlainDays = {-719'162, 2'932'896};

bool is_sendable(std::string_view text) { return text.find('\0') == text.npos && is_valid_utf8(text); }

std::string before_zero_byte(const std::string& text) { return text.substr(0, text.find('\0')); }

std::string like_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '%' || c == '_' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return escaped;
}

class Conditions {
 public:
  Conditions(const Column& column, bool stores_utf8)
      : column_(column), type_(column.field.type), has_text_(stores_utf8 && type_ == TypeId::kVarchar) {}

  void operator()(const IsNull& test) { add(column_.sql, test.negated ? "IS NOT" : "IS", "NULL"); }
  void operator()(const KeyBloom& bloom) { (*this)(bloom.range); }

  void operator()(const IntegerRange& wanted) {
    if (!type_.is_integral()) return;
    const IntegerRange range = wanted.intersect(type_.range());
    if (range.empty()) return conditions.push_back("false");
    if (range.min == range.max) return compare_integer("=", range.min);
    if (range.min != type_.range().min) compare_integer(">=", range.min);
    if (range.max != type_.range().max) compare_integer("<=", range.max);
  }

  void operator()(const KeyBitmap& bitmap) {
    std::vector<std::string> keys;
    if (!type_.is_integral() || bitmap.range.span() >= kMaxSearchedBits) return (*this)(bitmap.range);
    for (std::size_t bit = 0; bit <= bitmap.range.span(); ++bit) {
      if (!test_bit(bitmap.words, bit)) continue;
      keys.push_back(integer_literal(bitmap.range.min + bit));
      if (keys.back().empty() || keys.size() > kMaxListedValues) return (*this)(bitmap.range);
    }
    add_list(column_.sql, "IN", keys);
  }

  // PostgreSQL too puts NaN above infinity. It would compare a numeric with more digits than Tiercel gets.
  void operator()(const FloatRange& range) {
    if (column_.is_numeric) return;
    const auto literal = [](double value) {
      return fmt::format("'{}'::float8", std::isnan(value) ? std::fabs(value) : value);
    };
    if (range.min != -INFINITY) add(column_.sql, ">=", literal(range.min));
    if (!std::isnan(range.max)) add(column_.sql, "<=", literal(range.max));
  }

  void operator()(const TextRange& range) {
    if (!range.min.empty()) compare_text(">=", before_zero_byte(range.min));
    if (range.limit) compare_text("<=", before_zero_byte(*range.limit));
  }

  // Equal bytes are equal in every collation, so IN keeps the column's own, and with it the use of its indexes.
  void operator()(const TextSet& set) {
    if (!has_text_ || set.values.size() > kMaxListedValues || !std::ranges::all_of(set.values, is_sendable)) return;
    std::vector<std::string> literals;
    for (const std::string& value : set.values) literals.push_back(quote_literal(value));
    add_list(set.negated ? as_bytes() : column_.sql, set.negated ? "NOT IN" : "IN", literals);
  }

  void operator()(const TextMatch& match) {
    std::string pattern = like_escaped(match.pattern.prefix) + "%";
    for (const std::string& middle : match.pattern.middles) pattern += like_escaped(middle) + "%";
    compare_text(match.negated ? "NOT LIKE" : "LIKE", pattern + like_escaped(match.pattern.suffix));
  }

  std::vector<std::string> conditions;

 private:
  void add(const std::string& left, std::string_view operation, const std::string& right) {
    conditions.push_back(fmt::format("{} {} {}", left, operation, right));
  }

  void add_list(const std::string& left, std::string_view operation, const std::vector<std::string>& literals) {
    if (!literals.empty()) add(left, operation, fmt::format("({})", fmt::join(literals, ", ")));
  }

  // Without a type, so that it takes the column's. Empty if PostgreSQL might not read it as meant.
  std::string integer_literal(Int128 value) const {
    const bool is_plain = type_ == TypeId::kDate ? kPlainDays.contains(value)
                          : type_.is_timestamp()
                              ? kPlainDays.contains(value / core::kMicrosPerDay - (value < 0 ? 1 : 0))
                              : type_.range().contains(value);
    if (!is_plain) return {};
    const bool is_in_utc = type_ == TypeId::kTimestampTz;
    char text[kMaxFormattedBytes];
    char* end = format_integral(is_in_utc ? Type(TypeId::kTimestamp) : type_, value, text);
    return quote_literal(std::string(text, end) + (is_in_utc ? "+00" : ""));
  }

  void compare_integer(std::string_view operation, Int128 value) {
    if (const std::string literal = integer_literal(value); !literal.empty()) add(column_.sql, operation, literal);
  }

  std::string as_bytes() const { return column_.sql + R"( COLLATE pg_catalog."C")"; }

  void compare_text(std::string_view operation, const std::string& text) {
    if (has_text_ && is_sendable(text)) add(as_bytes(), operation, quote_literal(text));
  }

  const Column& column_;
  const Type& type_;
  bool has_text_;
};

}  // namespace

std::vector<std::string> conditions_for(const Column& column, const ColumnFilter& filter, bool stores_utf8) {
  Conditions builder(column, stores_utf8);
  std::visit(builder, filter);
  return std::move(builder.conditions);
}

}  // namespace tiercel::postgres
