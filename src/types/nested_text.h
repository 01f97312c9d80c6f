// Nested values and their types as text: [1, 2], {'a': x}, (1, x) and {key=value}.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/value.h"

namespace tiercel {

// Of a nested type or an ENUM.
std::string composite_type_name(const Type& type);

std::string nested_to_text(const Value& value);

// One part of a nested value's text, as it was written but for the space around it.
struct TextPart {
  std::string_view name;  // Before the separator.
  std::string_view value;
};
// The parts between `open` and its closing bracket, which must be all of the text. Each is cut at its first
// `separator`, unless that is 0. Returns false if the text is malformed.
bool split_nested_text(std::string_view text, char open, char separator, std::vector<TextPart>& parts);
bool is_null_word(std::string_view part);
// The text that a part stands for, without its quotes and their escapes.
std::string unquote_part(std::string_view part);

}  // namespace tiercel
