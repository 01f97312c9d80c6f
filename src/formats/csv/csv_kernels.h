// Finds the structure of CSV text, 64 bytes at a time.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/csv/csv_dialect.h"

namespace tiercel::csv {

struct TextTraits {
  bool ends_in_quotes = false;
  // Unless these are set, there is nothing to check.
  bool may_go_on_after_quotes = false;
  bool may_be_beyond_ascii = false;
};

// Sets a bit in `field_ends` at the start of each delimiter and line end outside quotes, and in `line_ends` for the
// latter. A line ends at LF, at CR, at the CR of CRLF, or where a comment starts. A quote opens only at the start of a
// field, after any spaces; elsewhere it is text. `text` starts a row and has SIMD padding.
TextTraits mark_separators(std::string_view text, const Dialect& dialect, std::uint64_t* field_ends,
                           std::uint64_t* line_ends);

// The position of the quote that closes the one at `open`, or past the text.
std::size_t find_closing_quote(std::string_view text, std::size_t open, const Dialect& dialect);

// The start of the line after the one that holds `position`.
inline std::size_t after_line_end(std::string_view text, std::size_t position) {
  while (position < text.size() && text[position] != '\n' && text[position] != '\r') ++position;
  if (position == text.size()) return position;
  return position + (text.substr(position).starts_with("\r\n") ? 2 : 1);
}

}  // namespace tiercel::csv
