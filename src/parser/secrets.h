// Keeps the credentials in SQL text out of whatever repeats that text.
#pragma once

#include <string>
#include <string_view>

namespace tiercel {

// Like hide_credentials(), and it also hides the options of CREATE SECRET, even a misspelt one. It accepts any bytes.
std::string hide_credentials_in_sql(std::string_view sql);

}  // namespace tiercel
