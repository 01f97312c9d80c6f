#include "formats/csv/csv_titles.h"

#include <algorithm>
#include <map>

#include "formats/csv/csv_header.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kMaxTitleRows = 50;

// Rows that are passed over are lost if they were data, so the search ends at the first that could start a table.
class TitleSearch {
 public:
  explicit TitleSearch(const Rows& rows) : rows_(rows), width_(measure_width(rows)), table_width_(measure_table()) {}

  std::size_t count() const {
    if (width_.field_count == 1) return count_above_one_column();
    bool has_full_row = false;
    bool needs_gap = false;  // Only a gap tells "Account, 123" from data.
    for (std::size_t row = 0; row < std::min(rows_.size(), kMaxTitleRows + 1); ++row) {
      needs_gap = needs_gap && !follows_gap(row);
      if (!is_full(row) || (is_labelled(row) && !could_be_labelled_header(row))) {
        needs_gap |= starts_with_value(row);
        continue;
      }
      if (!needs_gap && is_header(row, has_full_row)) return row;
      if (is_remark(row) || (!has_full_row && names_groups(row))) {
        has_full_row = true;
      } else if (is_detail(row)) {
        has_full_row = needs_gap = true;
      } else {
        return follows_comments(row) ? row : 0;
      }
    }
    return 0;
  }

 private:
  // Without the empty columns on either side.
  std::size_t measure_table() const {
    std::size_t first = width_.used_field_count;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (rows_.field_count(row) == width_.field_count) first = std::min(first, first_filled(row));
    }
    return width_.used_field_count - first;
  }

  std::size_t first_filled(std::size_t row) const {
    std::size_t column = 0;
    while (column < rows_.field_count(row) && rows_.trimmed_field(row, column).empty()) ++column;
    return column;
  }

  std::string_view first_text(std::size_t row) const { return rows_.trimmed_field(row, first_filled(row)); }

  std::size_t filled_count(std::size_t row) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows_.field_count(row); ++i) count += rows_.trimmed_field(row, i).empty() ? 0 : 1;
    return count;
  }

  // It has every cell, except perhaps that above a data frame's index.
  bool is_complete(std::size_t row) const {
    const bool lacks_first = width_.used_field_count == table_width_ && first_filled(row) == 1;
    return filled_count(row) + (lacks_first ? 1 : 0) >= table_width_;
  }

  bool is_full(std::size_t row) const {
    return width_.admits(rows_, row) && (2 * filled_count(row) > table_width_ || is_complete(row));
  }

  bool is_remark(std::size_t row) const { return rows_.raw_field(row, 0).starts_with('#'); }

  // As in "Account:, 123".
  bool is_labelled(std::size_t row) const {
    return filled_count(row) <= 2 && first_text(row).ends_with(':') &&
           !rows_.trimmed_field(row, rows_.used_field_count(row) - 1).ends_with(':');
  }

  // As in "Name:, Age" at the very top, unless all rows down to a gap have such labels.
  bool could_be_labelled_header(std::size_t row) const {
    if (row != 0 || !is_complete(row) || !has_only_names(rows_, row)) return false;
    while (row + 1 < rows_.size() && !follows_gap(row + 1) && is_labelled(row + 1)) ++row;
    return row + 1 == rows_.size() || (!follows_gap(row + 1) && filled_count(row + 1) != 0);
  }

  // As in "Account, 123". Two words that fill the table's width could be its header, unless a detail came first.
  bool is_detail(std::size_t row) const {
    if (filled_count(row) > 2 || !is_name(first_text(row)) || is_labelled(row)) return false;
    if (!is_complete(row) || !has_only_names(rows_, row)) return true;
    return row != 0 && filled_count(row - 1) == 2 && !is_remark(row - 1);
  }

  // A file that starts with "1,," has no title.
  bool starts_with_value(std::size_t row) const {
    return row == 0 && width_.admits(rows_, row) && filled_count(row) != 0 && !is_name(first_text(row));
  }

  bool follows_gap(std::size_t row) const {
    return row != 0 && row < rows_.size() &&
           (rows_.begin_offset(row) != rows_.end_offset(row - 1) || filled_count(row - 1) == 0);
  }

  bool has_only_details_until_gap(std::size_t first) const {
    for (std::size_t row = first + 1; row < std::min(rows_.size(), kMaxTitleRows + 1); ++row) {
      if (follows_gap(row)) return has_only_names(rows_, row) || filled_count(row) <= 2;
      if (filled_count(row) > 2) break;
    }
    return false;
  }

  bool is_header(std::size_t row, bool follows_full_row) const {
    if (!is_complete(row) && is_detail(row) && has_only_details_until_gap(row)) return false;
    if (names_values(rows_, row)) return !is_stray(row);
    if (follows_full_row || !has_only_names(rows_, row) || !follows_titles(row) || is_stray(row)) return false;

    return !names_groups(row) || !names_values(rows_, row + 1);
  }

  // It is a line of a file of one column that happens to have a delimiter in it.
  bool is_stray(std::size_t header) const {
    if (header == 0 || rows_.field_count(0) > 1 || is_remark(0)) return false;
    std::size_t split_count = 0;
    for (std::size_t row = header; row < rows_.size(); ++row) split_count += rows_.field_count(row) > 1 ? 1 : 0;
    if (2 * split_count <= rows_.size() - header) return true;
    if (names_values(rows_, header)) return false;
    const bool is_prose = spacing_of(rows_, header) == Spacing::kSpaced && (table_width_ < 3 || !follows_gap(header));
    return is_prose || split_count <= header;
  }

  // With nothing but text below, the rows above must show for themselves that they are no part of the table.
  bool follows_titles(std::size_t header) const {
    if (header == 0) return false;
    if (follows_gap(header) || is_remark(header - 1) || is_labelled(header - 1)) return true;
    for (std::size_t row = 0; row < header; ++row) {
      if (filled_count(row) > 1) return false;
    }
    return header + 1 != rows_.size() && first_text(0).find_first_of(" :") != std::string_view::npos;
  }

  // Such lines are no rows of the table, even if it has no header.
  bool follows_comments(std::size_t first) const {
    for (std::size_t row = 0; row < first; ++row) {
      if (!rows_.raw_field(row, 0).starts_with("# ") || width_.admits(rows_, row)) return false;
    }
    return !has_only_names(rows_, first) && !is_stray(first);
  }

  // Any line could be a value here, so only comments count, above a word that stands above values.
  std::size_t count_above_one_column() const {
    std::size_t row = 0;
    while (row < std::min(rows_.size(), kMaxTitleRows) && is_remark(row)) ++row;
    return row < rows_.size() && names_values(rows_, row) ? row : 0;
  }

  // A name that spans columns leaves a cell empty after it, where the header below has none.
  bool names_groups(std::size_t row) const {
    return row + 1 < rows_.size() && has_only_names(rows_, row) && filled_count(row + 1) >= table_width_ &&
           !is_complete(row);
  }

  const Rows& rows_;
  TableWidth width_;
  std::size_t table_width_;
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

}  // namespace tiercel::csv
