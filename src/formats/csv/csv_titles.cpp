#include "formats/csv/csv_titles.h"

#include <algorithm>
#include <map>

#include "common/ascii.h"
#include "formats/csv/csv_evidence.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kMaxTitleRows = 50;
constexpr std::size_t kMaxDetailRows = 12;

bool is_word_for_missing(std::string_view text) {
  constexpr std::string_view kWords[] = {"na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "?"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

bool is_name(std::string_view text) { return !text.empty() && !looks_like_value(text) && !is_word_for_missing(text); }

bool is_year(std::string_view text) {
  return text.size() == 4 && text >= "1900" && text <= "2100" && text.find_first_not_of("0123456789") == text.npos;
}

// Whether the column has mostly values below the row. Ids count, and a few words among them do no harm.
bool has_values_below(const Rows& rows, std::size_t row, std::size_t column, double min_share) {
  constexpr std::size_t kRowsToTry = 200;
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

// As in "region, 2023, 2024", above numbers that are not years.
bool has_years_for_names(const Rows& rows, std::size_t row) {
  std::size_t year_count = 0;
  for (std::size_t column = 0; column < rows.field_count(row); ++column) {
    const std::string_view text = rows.trimmed_field(row, column);
    if (!looks_like_value(text)) continue;
    if (!is_year(text) || row + 1 == rows.size() || is_year(rows.trimmed_field(row + 1, column))) return false;
    if (year_count++ != 0 && text <= rows.trimmed_field(row, column - 1)) return false;
  }
  return year_count >= 2;
}

// As in "1" above 1. The quotes of "1,234" are there for another reason.
bool is_quoted_as_name(const Rows& rows, std::size_t column) {
  const auto [text, was_quoted] = rows.field(0, column);
  const bool is_plain = !text.empty() && text.find_first_of(rows.dialect().delimiter + ",") == text.npos;
  return was_quoted && is_plain && !rows.raw_field(1, column).empty() && !rows.field(1, column).was_quoted;
}

class TitleSearch {
 public:
  explicit TitleSearch(const Rows& rows) : rows_(rows), width_(measure_width(rows)) {}

  std::size_t count() const {
    std::size_t full_count = 0;  // Of rows that could be part of the table.
    std::size_t full_since_gap = 0;
    for (std::size_t row = 0; width_.field_count > 1 && row < std::min(rows_.size(), kMaxTitleRows + 1); ++row) {
      if (follows_gap(row)) full_since_gap = 0;
      if (!is_full(row)) continue;
      if (full_since_gap == 0 && has_only_names(row)) {
        if (names_values(row)) return row;
if (full_count == 0 && follows_titles(row) && !(names_groups(row) && names_values(row + 1))) return row;
      }
      if (is_remark(row) || (full_count == 0 && names_groups(row))) {
        ++full_count;
      } else if (width_.used_field_count == 2 && full_count < kMaxDetailRows) {
        ++full_count;  // Above two columns, only a gap tells "Account, 123" from data.
        ++full_since_gap;
      } else {
        break;
      }
    }
    return 0;
  }

 private:
  std::size_t filled_count(std::size_t row) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows_.field_count(row); ++i) count += rows_.trimmed_field(row, i).empty() ? 0 : 1;
    return count;
  }

  bool is_full(std::size_t row) const {
    if (!width_.admits(rows_, row)) return false;
    const bool lacks_only_first =
        filled_count(row) + 1 == rows_.field_count(row) && rows_.trimmed_field(row, 0).empty();
    return 2 * filled_count(row) > width_.used_field_count || lacks_only_first;
  }

  bool is_remark(std::size_t row) const { return rows_.raw_field(row, 0).starts_with('#'); }

  bool follows_gap(std::size_t row) const {
    return row != 0 && (rows_.begin_offset(row) != rows_.end_offset(row - 1) || filled_count(row - 1) == 0);
  }

  bool has_only_names(std::size_t row) const {
    for (std::size_t column = 0; column < rows_.field_count(row); ++column) {
      if (looks_like_value(rows_.trimmed_field(row, column))) return has_years_for_names(rows_, row);
    }
    return true;
  }

  bool names_values(std::size_t row) const {
    for (std::size_t column = 0; column < rows_.field_count(row); ++column) {
      if (is_name(rows_.trimmed_field(row, column)) && has_values_below(rows_, row, column, 0.9)) return true;
    }
    return has_years_for_names(rows_, row);
  }

  // With nothing but text below, the rows above must show for themselves that they are no part of the table.
  bool follows_titles(std::size_t header) const {
    if (header == 0 || header + 1 == rows_.size()) return false;
    if (follows_gap(header) || is_remark(header - 1)) return true;
    for (std::size_t row = 0; row < header; ++row) {
      if (rows_.used_field_count(row) > 1) return false;
    }
    const bool is_phrase = rows_.trimmed_field(0, 0).find_first_of(" :") != std::string_view::npos;
    return is_phrase && (rows_.field_count(0) > 1 || spacing_of(rows_, header) != Spacing::kSpaced);
  }

  // A name that spans columns leaves a cell empty after it, where the header below has none.
  bool names_groups(std::size_t row) const {
    return row + 1 < rows_.size() && has_only_names(row) && filled_count(row + 1) >= width_.used_field_count &&
           filled_count(row) + (rows_.trimmed_field(row, 0).empty() ? 1 : 0) < width_.used_field_count;
  }

  const Rows& rows_;
  TableWidth width_;
};

}  // namespace

bool TableWidth::admits(const Rows& rows, std::size_t row) const {
  const std::size_t count = rows.field_count(row);
  return count == field_count ||
         (count < field_count ? count >= used_field_count : rows.used_field_count(row) <= field_count);
}

TableWidth measure_width(const Rows& rows) {
  std::map<std::size_t, std::size_t> row_counts;
  TableWidth width;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t count = rows.field_count(row);
    if (count > 1 && ++row_counts[count] >= row_counts[width.field_count]) width.field_count = count;
  }
  for (std::size_t row = 0; row < rows.size() && width.used_field_count < width.field_count; ++row) {
    if (rows.field_count(row) != width.field_count) continue;
    width.used_field_count = std::max(width.used_field_count, rows.used_field_count(row));
  }
  return width;
}

std::size_t count_title_rows(const Rows& rows) { return TitleSearch(rows).count(); }

Spacing spacing_of(const Rows& rows, std::size_t row) {
  Spacing spacing = Spacing::kUnknown;
  for (std::size_t column = 1; column < rows.field_count(row); ++column) {
    const std::string_view raw = rows.raw_field(row, column);
    if (raw.empty() || raw.front() == rows.dialect().quote) continue;
    if (raw.front() != ' ') return Spacing::kTight;
    spacing = Spacing::kSpaced;
  }
  return spacing;
}

// A word above values is a name. Failing that, the row is data if any of it looks like a value, since a row that is
// wrongly taken for the header is lost.
bool first_row_is_header(const Rows& rows, const Schema* known) {
  bool has_value = false;
  bool has_values_below_blank = false;
  std::size_t known_name_count = 0;
  for (std::size_t column = 0; column < rows.field_count(0); ++column) {
    const std::string_view text = rows.typed_value(0, column).value_or("");
    const Field* field = known != nullptr && column < known->size() ? &(*known)[column] : nullptr;
    if (field != nullptr && equal_ignoring_case(text, field->name)) ++known_name_count;
    
    const bool is_typed = has_values_below(rows, 0, column, 1);
    if (is_typed && is_quoted_as_name(rows, column)) return true;
    if (is_name(text) && (is_typed || (field != nullptr && field->type.is_numeric()))) return true;
    has_value |= looks_like_value(text);
    has_values_below_blank |= is_typed && column != 0;  // A data frame leaves its index unnamed.
  }
  if (known != nullptr && 2 * known_name_count > known->size()) return true;
  return has_years_for_names(rows, 0) || (!has_value && !has_values_below_blank);
}

}  // namespace tiercel::csv
