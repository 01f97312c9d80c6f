// Text as a terminal shows it: East Asian characters take two cells, as does an emoji of several
// code points, and combining marks none.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tiercel::shell {

// With control characters and bytes that are not UTF-8 escaped, so that data cannot move the cursor.
std::string printable(std::string_view text);
// The same, but line feeds and tabs stay.
std::string printable_lines(std::string_view text);

// Removes at most `count` code points from the front of `text`, and returns them.
std::string_view take_characters(std::string_view& text, std::size_t count);

// Both take printable text.
std::size_t display_width(std::string_view text);
// Cut to end in an ellipsis, if it is wider than `width`.
std::string truncated(std::string_view text, std::size_t width);

}  // namespace tiercel::shell
