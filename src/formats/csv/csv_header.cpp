#include "formats/csv/csv_header.h"

#include <algorithm>

#include "common/ascii.h"
#include "formats/column_cast.h"
#include "formats/csv/csv_evidence.h"
#include "formats/csv/csv_plain_values.h"
#include "types/text.h"
#include "types/text_cursor.h"
#include "types/vector_ops.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kRowsToTry = 200;

bool is_word_for_missing(std::string_view text) {
  constexpr std::string_view kWords[] = {"na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "?"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

std::optional<std::int64_t> year_in(std::string_view text) {
  std::int64_t year = 0;
  return parse_plain_integer(text, year) && year >= 1900 && year <= 2100 ? std::optional(year) : std::nullopt;
}

// Whether the column has mostly values below the row. Ids count, and a few words among them do no harm.
bool has_values_below(const Rows& rows, std::size_t row, std::size_t column, double min_share) {
  double value_count = 0;
  double name_count = 0;
  for (std::size_t below = row + 1; below < std::min(rows.size(), row + kRowsToTry); ++below) {
    const std::string_view text = rows.typed_value(below, column).value_or("");
    if (is_name(text) && below == row + 1) return false;
    value_count += looks_like_value(text) ? 1 : 0;
    name_count += is_name(text) ? 1 : 0;
  }
  return value_count != 0 && value_count >= min_share * (value_count + name_count);
}

std::vector<std::size_t> columns_with_values(const Rows& rows, std::size_t row) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < rows.field_count(row); ++column) {
    if (looks_like_value(rows.trimmed_field(row, column))) columns.push_back(column);
  }
  return columns;
}

// As in "region, 2023, 2024", in either order. Two years that lie far apart are more likely amounts.
bool are_years(const Rows& rows, std::size_t row, std::span<const std::size_t> columns) {
  std::vector<std::int64_t> years;
  for (const std::size_t column : columns) {
    const std::optional<std::int64_t> year = year_in(rows.trimmed_field(row, column));
    if (!year || year_in(rows.trimmed_field(row + 1, column))) return false;
    years.push_back(*year);
  }
  if (years.front() > years.back()) std::ranges::reverse(years);
  const bool is_series = years.size() > 2 || (years.size() == 2 && years[1] - years[0] <= 10);
  return is_series && std::ranges::adjacent_find(years, std::greater_equal()) == years.end();
}

// As in "region, 2024-01-31, 2024-02-29", above numbers.
bool are_dates(const Rows& rows, std::size_t row, std::span<const std::size_t> columns) {
  const auto is_above_number = [&](std::size_t column) {
    const std::string_view below = rows.trimmed_field(row + 1, column);
    return WrittenNumber(below, {'.', ','}).is_valid() || WrittenNumber(below, {',', '.'}).is_valid();
  };
  const auto is_date = [&](std::size_t column) {
    return read_moment(rows.trimmed_field(row, column)) && !read_moment(rows.trimmed_field(row + 1, column));
  };
  return columns.size() > 1 && std::ranges::all_of(columns, is_date) && std::ranges::any_of(columns, is_above_number);
}

// As in ",0,1,2", which a data frame without names writes above the row with the index 0.
bool are_positions(const Rows& rows, std::size_t row, std::span<const std::size_t> columns) {
  const auto is_position = [&](std::size_t column) {
    return column != 0 && rows.trimmed_field(row, column) == std::to_string(column - 1);
  };
  return rows.raw_field(row, 0).empty() && rows.raw_field(row + 1, 0) == "0" &&
         columns.size() + 1 == rows.field_count(row) && std::ranges::all_of(columns, is_position);
}

bool has_values_for_names(const Rows& rows, std::size_t row) {
  const std::vector<std::size_t> columns = columns_with_values(rows, row);
  return !columns.empty() && row + 1 < rows.size() &&
         (are_years(rows, row, columns) || are_dates(rows, row, columns) || are_positions(rows, row, columns));
}

// The quotes of "1,234" are there for another reason.
bool has_needless_quotes(const Rows& rows, std::size_t row, std::size_t column) {
  const auto [text, was_quoted] = rows.field(row, column);
  return was_quoted && !text.empty() && std::ranges::all_of(text, [](char byte) {
           return TextCursor::is_letter(byte) || TextCursor::is_digit(byte) || byte == '-' || byte == '.' ||
                  byte == '_';
         });
}

bool is_bare(const Rows& rows, std::size_t row, std::size_t column) {
  const auto [text, was_quoted] = rows.field(row, column);
  return !was_quoted && !text.empty() && !is_word_for_missing(text);
}

// As in "2024", where the column's other fields are quoted only at need. COPY writes such a name so.
bool is_quoted_as_name(const Rows& rows, std::size_t column) {
  if (!has_needless_quotes(rows, 0, column)) return false;
  bool has_bare_field = false;
  for (std::size_t row = 1; row < std::min(rows.size(), kRowsToTry); ++row) {
    if (has_needless_quotes(rows, row, column)) return false;
    has_bare_field |= is_bare(rows, row, column);
  }
  for (std::size_t other = 0; other < rows.field_count(0) && !has_bare_field; ++other) {
    has_bare_field = is_bare(rows, 0, other) && is_name(rows.trimmed_field(0, other));
  }
  return has_bare_field;
}

// As in "2024-01-31, 4.5, error" above more of the same. Numbers that head columns come after a name, or count up.
bool starts_like_its_rows(const Rows& rows, std::size_t name_count) {
  const std::vector<std::size_t> columns = columns_with_values(rows, 0);
  if (columns.size() < name_count || columns.front() != 0 || !has_values_below(rows, 0, 0, 1)) return false;
  const std::string_view first = rows.trimmed_field(0, 0);
  if (read_moment(first)) return read_moment(rows.trimmed_field(1, 0)).has_value();
  if (year_in(first)) return year_in(rows.trimmed_field(1, 0)).has_value();
  return first != "0" && (first != "1" || rows.trimmed_field(0, 1) != "2");
}

// Nothing if the row is all text, and so is all below it.
std::optional<bool> judge_by_rows(const Rows& rows) {
  const std::vector<std::size_t> values = columns_with_values(rows, 0);
  const auto is_quoted = [&](std::size_t column) { return is_quoted_as_name(rows, column); };
  if (has_values_for_names(rows, 0) || (!values.empty() && std::ranges::all_of(values, is_quoted))) return true;
  std::size_t name_count = 0;  // Above values.
  bool has_values_below_blank = false;
  for (std::size_t column = 0; column < rows.field_count(0); ++column) {
    const bool is_typed = has_values_below(rows, 0, column, 1);

    name_count += is_typed && is_name(rows.typed_value(0, column).value_or("")) ? 1 : 0;
    has_values_below_blank |= is_typed && column != 0;  // A data frame leaves its index unnamed.
  }

  if (name_count != 0) return !starts_like_its_rows(rows, name_count);
  return !values.empty() || has_values_below_blank ? std::optional(false) : std::nullopt;
}

// "Net Price" and net_price give the same.
std::string letters_of(std::string_view name) {
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](char byte) { return byte == ' ' || byte == '_' || byte == '-' || byte == '.'; });
  return letters;
}

bool can_be_cast(std::string_view text, const Type& type, MemoryPool& memory) {
  if (!is_valid_utf8(text)) return false;
  Arena arena(memory);
  const Value value = Value::varchar(std::string(text));
  return ColumnCast(TypeId::kVarchar, type, memory)(constant_vector(value, arena), 1, arena).is_valid(0);
}

}  // namespace

bool is_name(std::string_view text) { return !text.empty() && !looks_like_value(text) && !is_word_for_missing(text); }

bool has_only_names(const Rows& rows, std::size_t row) {
  return columns_with_values(rows, row).empty() || has_values_for_names(rows, row);
}

bool names_values(const Rows& rows, std::size_t row) {
  if (has_values_for_names(rows, row)) return true;
  bool has_name_above_values = false;
  for (std::size_t column = 0; column < rows.field_count(row); ++column) {
    const std::string_view text = rows.trimmed_field(row, column);
    if (looks_like_value(text) && !year_in(text)) return false;
    has_name_above_values = has_name_above_values || (is_name(text) && has_values_below(rows, row, column, 0.9));
  }
  return has_name_above_values;
}

bool first_row_is_header(const Rows& rows) { return judge_by_rows(rows).value_or(true); }

std::optional<bool> first_row_is_header(const Rows& rows, const Schema& known, MemoryPool& memory) {
  std::size_t named_count = 0;
  std::size_t fitting_count = 0;  // These three are of columns that are not text.
  std::size_t misfit_count = 0;
  std::size_t null_count = 0;
  for (std::size_t column = 0; column < std::min(known.size(), rows.field_count(0)); ++column) {
    const auto& [name, type] = known[column];
    const std::string_view text = rows.typed_value(0, column).value_or("");
    const bool is_named = !text.empty() && letters_of(text) == letters_of(name);
    named_count += is_named ? 1 : 0;
    if (type == TypeId::kVarchar || type == TypeId::kBlob) continue;
    if (text.empty() || is_word_for_missing(text)) {
      null_count += column != 0 ? 1 : 0;  // A data frame leaves its index unnamed.
    } else if (!is_named && (looks_like_value(text) || can_be_cast(text, type, memory))) {
      // A column of truth values may well be named y or f.
      (type == TypeId::kBoolean && text.size() == 1 ? null_count : fitting_count) += 1;
    } else {
      ++misfit_count;
    }
  }
  if (2 * named_count > known.size() || misfit_count > fitting_count || has_values_for_names(rows, 0)) return true;
  if (fitting_count != 0) return named_count != 0 && misfit_count != 0;
  if (null_count != 0) return false;
  const std::optional<bool> is_header = judge_by_rows(rows);
  return !is_header && named_count != 0 ? true : is_header;
}

}  // namespace tiercel::csv
