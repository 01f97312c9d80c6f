// What the text of a literal token stands for. Errors have no position.
#pragma once

#include <string>
#include <string_view>

#include "types/value.h"

namespace tiercel::syntax {

// The narrowest of INTEGER, BIGINT and HUGEINT for whole numbers, and a DECIMAL of the digits typed for a fraction.
// With an exponent, or with more digits than those hold, it is a DOUBLE. The text may start with a minus sign.
Value number_value(std::string_view text);

// The content of a string or a quoted name.
std::string unquote(std::string_view text);

// The bytes of X'00ff'.
std::string hex_string_bytes(std::string_view text);

}  // namespace tiercel::syntax
