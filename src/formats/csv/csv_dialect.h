// How a CSV file is written, as far as cutting it into rows and fields goes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tiercel::csv {

inline constexpr std::size_t kMaxDelimiterBytes = 8;
inline constexpr std::size_t kDefaultMaxRowBytes = 32 << 20;

// Where a quoted field can stand for NULL.
enum class QuotedNulls : std::uint8_t { kNowhere, kOutsideText, kEverywhere };

struct Dialect {
  std::string delimiter = ",";  // Empty if a row is one field.
  std::optional<char> quote = '"';
  std::optional<char> escape;  // Other than the quote, which always escapes itself.
  std::optional<char> comment;
  std::vector<std::string> null_texts = {""};
  QuotedNulls quoted_nulls = QuotedNulls::kOutsideText;
  bool trims_spaces = false;  // Of text that is not quoted.
};

// What makes a row sound, and what becomes of others.
struct RowShape {
  std::size_t column_count = 0;
  std::size_t min_field_count = 0;  // Columns past a row's end are NULL.
  std::size_t max_field_count = 0;  // Fields past the last column must be empty.
  std::size_t max_row_bytes = kDefaultMaxRowBytes;
  bool is_strict = true;  // Otherwise a row may have any further fields, and a field may go on after its quotes.
  bool skips_bad_rows = false;
  bool skips_empty_rows = false;  // Those that have delimiters and nothing else.
};

}  // namespace tiercel::csv
