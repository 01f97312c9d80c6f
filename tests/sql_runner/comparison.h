// Whether rows are the ones that a test expects. Numbers are compared by value, so 1 is 1.00.
#pragma once

#include <string>
#include <vector>

#include "script.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::sql_runner {

// Values as a test writes them: NULL for a null, and (empty) for the empty string.
using TextRow = std::vector<std::string>;

struct TextResult {
  std::vector<tiercel_type> types;
  std::vector<TextRow> rows;
};

TextResult read_result(Result result);

// From a row to a line with tabs between the values, or from a value to a line.
std::vector<TextRow> parse_rows(const std::vector<std::string>& lines, std::size_t column_count);

// The first difference, or "" if there is none.
std::string find_difference(const TextResult& actual, const std::vector<TextRow>& expected, Order order);

// Whether an error's message has the text, in any case, or matches it if it is a <REGEX>: pattern.
bool mentions(const std::string& message, const std::string& text);

}  // namespace tiercel::sql_runner
