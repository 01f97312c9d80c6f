// Follows strings and brackets through JSON text, 64 bytes at a time.
#pragma once

#include <cstdint>
#include <string_view>

namespace tiercel::json {

// The state between two bytes.
struct Nesting {
  std::int64_t depth = 0;
  bool in_string = false;
  bool is_escaped = false;
};

// The state after the text, whose size is a multiple of 64.
Nesting nesting_after(Nesting before, std::string_view text);

}  // namespace tiercel::json
