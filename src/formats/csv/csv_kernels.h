// Finds the structure of CSV text, 64 bytes at a time.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/csv/csv_options.h"

namespace tiercel::csv {

// Sets a bit in `field_ends` for each delimiter and line end outside quotes, and in `line_ends` for the latter. A line
// ends at LF, at CR, or at the CR of CRLF. A quote opens only at the start of a field; elsewhere it is text.
// `text` starts a row and has SIMD padding. Returns whether it ends inside quotes.
bool mark_separators(std::string_view text, const Dialect& dialect, std::uint64_t* field_ends,
                     std::uint64_t* line_ends);

}  // namespace tiercel::csv
