// What the printers share.
#pragma once

#include <cstdio>
#include <string_view>

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

inline bool is_number(tiercel_type type) {
  return (type >= TIERCEL_TYPE_TINYINT && type <= TIERCEL_TYPE_DECIMAL) || type == TIERCEL_TYPE_FLOAT ||
         type == TIERCEL_TYPE_DOUBLE;
}

// A full disk is an error, and never a short file.
inline void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(TIERCEL_ERROR_IO, "cannot write to standard output");
  }
}

}  // namespace tiercel::shell
