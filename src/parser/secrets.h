// Keeps the credentials in SQL text out of whatever repeats that text.
#pragma once

#include <string>
#include <string_view>

namespace tiercel {

// Like hide_credentials(), and it also hides the options of CREATE SECRET, even a misspelt one. It accepts any bytes.
std::string hide_credentials_in_sql(std::string_view sql);

// Whether a string, a name or a comment in it is a URL or a connection string with credentials.
bool embeds_credentials(std::string_view sql);
[[noreturn]] void throw_view_has_credentials(const std::string& view_name);

}  // namespace tiercel
