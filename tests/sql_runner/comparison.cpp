#include "comparison.h"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>

namespace tiercel::sql_runner {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_pattern(std::string_view text) { return text.starts_with("<REGEX>:") || text.starts_with("<!REGEX>:"); }

// A POSIX extended expression, which must match all of the text.
bool satisfies_pattern(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, fmt::format("^({})$", pattern.substr(pattern.find(':') + 1)).c_str(), REG_EXTENDED) != 0) {
    throw std::runtime_error("malformed pattern " + pattern);
  }
  const bool matches = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches == pattern.starts_with("<REGEX>:");
}

// One spelling for each exact number.
std::string canonical_number(std::string text) {
  if (text.find('.') == std::string::npos) return text;
  if (const std::size_t sign = text.starts_with('-') ? 1 : 0; text[sign] == '.') text.insert(sign, "0");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// 0.333333 stands for a third, but 0.3 does not.
double rounding_of(std::string_view number) {
  constexpr std::size_t kMinRoundedDigits = 5;
  const std::string_view fraction = number.substr(std::min(number.find('.'), number.size() - 1) + 1);
  if (fraction.size() < kMinRoundedDigits || fraction.find_first_not_of(kDigits) != std::string_view::npos) return 0;
  return std::pow(10.0, -static_cast<double>(fraction.size()));
}

bool is_close(const std::string& actual, const std::string& expected, double relative_error) {
  char* actual_end = nullptr;
  char* expected_end = nullptr;
  const double a = std::strtod(actual.c_str(), &actual_end);
  const double b = std::strtod(expected.c_str(), &expected_end);
  if (expected.empty() || *actual_end != '\0' || *expected_end != '\0') return false;
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  constexpr double kNoise = 1e-12;
  return std::abs(a - b) <= std::max({relative_error * std::abs(b), rounding_of(expected), kNoise});
}

bool same_value(const std::string& actual, const std::string& expected, tiercel_type type) {
  if (actual == expected) return true;
  if (is_pattern(expected)) return satisfies_pattern(actual, expected);
  if (type == TIERCEL_TYPE_BOOLEAN) {
    return strcasecmp(actual.c_str(), expected.c_str()) == 0 || (actual == "true" && expected == "1") ||
           (actual == "false" && expected == "0");
  }
  if (type == TIERCEL_TYPE_FLOAT) return is_close(actual, expected, 1e-6);
  if (type == TIERCEL_TYPE_DOUBLE) return is_close(actual, expected, 1e-9);
  return type >= TIERCEL_TYPE_TINYINT && type <= TIERCEL_TYPE_DECIMAL &&
         canonical_number(actual) == canonical_number(expected);
}

bool same_row(const TextRow& actual, const TextRow& expected, const std::vector<tiercel_type>& types) {
  if (actual.size() != expected.size()) return false;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!same_value(actual[i], expected[i], types[i])) return false;
  }
  return true;
}

std::string describe(const TextRow& row) {
  std::string text;
  for (const std::string& value : row) text += (text.empty() ? "" : ", ") + value;
  return "(" + text + ")";
}

// Equal values can be spelled differently, so sorting alone does not pair rows up. It does make the search short.
class UnmatchedRows {
 public:
  explicit UnmatchedRows(const std::vector<TextRow>& rows) : rows_(rows.begin(), rows.end()) { rows_.sort(); }

  bool take(const TextRow& actual, const std::vector<tiercel_type>& types) {
    const auto match = std::ranges::find_if(rows_, [&](const TextRow& row) { return same_row(actual, row, types); });
    if (match == rows_.end()) return false;
    rows_.erase(match);
    return true;
  }

 private:
  std::list<TextRow> rows_;
};

std::string find_unexpected_row(TextResult actual, const std::vector<TextRow>& expected) {
  UnmatchedRows unmatched(expected);
  std::ranges::sort(actual.rows);
  for (const TextRow& row : actual.rows) {
    if (!unmatched.take(row, actual.types)) return "unexpected row " + describe(row);
  }
  return "";
}

std::string find_unexpected_value(const TextResult& actual, const std::vector<TextRow>& expected) {
  std::vector<TextRow> values;
  for (const TextRow& row : expected) {
    for (const std::string& value : row) values.push_back({value});
  }
  if (values.size() != actual.rows.size() * actual.types.size()) return "expected another number of values";
  UnmatchedRows unmatched(values);
  for (const TextRow& row : actual.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!unmatched.take({row[i]}, {actual.types[i]})) return "unexpected value " + row[i];
    }
  }
  return "";
}

std::string spell(std::optional<std::string_view> value) {
  if (!value) return "NULL";
  std::string text;
  for (const char c : *value) c == '\0' ? text += "\\0" : text += c;
  return text.empty() ? "(empty)" : text;
}

}  // namespace

TextResult read_result(Result result) {
  TextResult text;
  for (const Column& column : result.columns()) text.types.push_back(column.type);
  for (const Row row : result) {
    TextRow& values = text.rows.emplace_back();
    for (std::size_t i = 0; i < text.types.size(); ++i) {
      values.push_back(spell(row.get<std::optional<std::string_view>>(i)));
    }
  }
  return text;
}

std::vector<TextRow> parse_rows(const std::vector<std::string>& lines, std::size_t column_count) {
  const auto has_tab = [](const std::string& line) { return line.find('\t') != std::string::npos; };
  const bool row_to_a_line = column_count > 1 && std::ranges::any_of(lines, has_tab);
  std::vector<TextRow> rows;
  for (const std::string& line : lines) {
    if (row_to_a_line) {
      rows.push_back(split(line, "\t"));
    } else {
      if (rows.empty() || rows.back().size() == column_count) rows.emplace_back();
      rows.back().push_back(line);
    }
  }
  return rows;
}

std::string find_difference(const TextResult& actual, const std::vector<TextRow>& expected, Order order) {
  if (actual.rows.size() != expected.size()) {
    return fmt::format("expected {} rows, got {}", expected.size(), actual.rows.size());
  }
  if (order == Order::kAnyRowOrder) return find_unexpected_row(actual, expected);
  if (order == Order::kAnyValueOrder) return find_unexpected_value(actual, expected);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (same_row(actual.rows[i], expected[i], actual.types)) continue;
    return fmt::format("row {}: expected {}, got {}", i + 1, describe(expected[i]), describe(actual.rows[i]));
  }
  return "";
}

bool mentions(const std::string& message, const std::string& text) {
  return is_pattern(text) ? satisfies_pattern(message, text) : strcasestr(message.c_str(), text.c_str()) != nullptr;
}

}  // namespace tiercel::sql_runner
