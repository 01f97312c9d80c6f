// The names that Tab completes: keywords, functions, and the schemas, tables and columns that the connection sees.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

// The word at the end of `text`, with its opening quote, or with its dot if it is a command.
std::string_view last_word(std::string_view text);

// What may replace the word, as SQL writes it, in order. Keywords follow the case of what was typed.
std::vector<std::string> complete_name(Connection& connection, std::string_view word);

}  // namespace tiercel::shell
