// Tells a table from what stands above it, by the first rows of a file.
#pragma once

#include "formats/csv/csv_rows.h"

namespace tiercel::csv {

// What most rows are like.
struct TableWidth {
  std::size_t field_count = 1;
  std::size_t used_field_count = 1;  // The fields after these are empty in all such rows.

  // The row differs from the others only in delimiters at its end, if at all.
  bool admits(const Rows& rows, std::size_t row) const;
};

// Of the rows that are split at all.
TableWidth measure_width(const Rows& rows);

// Titles, details of an export, empty rows and names of groups of columns, above a row that is clearly the header.
std::size_t count_title_rows(const Rows& rows);

// Whether each delimiter in the row has a space after it, as in prose. Empty and quoted fields say nothing.
enum class Spacing : std::uint8_t { kUnknown, kSpaced, kTight };
Spacing spacing_of(const Rows& rows, std::size_t row);

}  // namespace tiercel::csv
