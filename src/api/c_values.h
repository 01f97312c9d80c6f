// Checks the values that come in through the C interface, as parameters or for an appender.
#pragma once

#include <string_view>

#include "tiercel/tiercel.h"
#include "types/value.h"

namespace tiercel {

Int128 checked_integral(const Type& type, Int128 value);
// With as few digits as hold it, like a literal.
Value decimal_value(const tiercel_decimal& decimal);
std::string_view checked_bytes(const void* bytes, std::size_t size);
std::string_view checked_text(const char* text, std::size_t size);
// Of a table or a function.
std::string_view checked_name(const char* name);

}  // namespace tiercel
