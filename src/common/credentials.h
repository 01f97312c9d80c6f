// Finds credentials in text that is about to be shown or stored: the user and password of a URL, a query string with a
// signature or a token, and the password of a connection string.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tiercel {

// Each of their bytes becomes a *, so positions in the text stay valid.
std::string hide_credentials(std::string_view text);
inline bool holds_credentials(std::string_view text) { return hide_credentials(text) != text; }

// The size of "user:password@" in what follows the "://" of a URL, or 0.
std::size_t user_info_bytes(std::string_view after_scheme);

}  // namespace tiercel
