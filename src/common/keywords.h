// Which words are keywords, and where they may still be names. Case never matters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tiercel::syntax {

enum class WordClass : std::uint8_t {
  kName,          // Can name anything.
  kFunctionOnly,  // LEFT, for one: can name a function, but no table or column.
  kReserved,      // A name only in quotes, after AS or after a dot.
};

WordClass classify_word(std::string_view word);
// Reserved or not.
bool is_keyword(std::string_view word);
bool alias_needs_as(std::string_view word);

// The keyword, in capitals, that `word` is likely a misspelling of, or "".
std::string misspelt_keyword(std::string_view word);
std::string upper_case(std::string_view word);

// In double quotes if it needs them.
std::string name_to_sql(std::string_view name);
std::string in_quotes(std::string_view text, char quote);

}  // namespace tiercel::syntax
