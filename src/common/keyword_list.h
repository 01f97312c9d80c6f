// All the keywords, for those who list them.
#pragma once

#include <string_view>
#include <vector>

namespace tiercel::syntax {

// In lower case, and sorted.
std::vector<std::string_view> all_keywords();

}  // namespace tiercel::syntax
