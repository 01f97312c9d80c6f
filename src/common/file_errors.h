// The errors that both kinds of file, those only read and those shared, report alike.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include "common/error.h"

namespace tiercel {

[[noreturn]] inline void throw_system_error(std::string_view action, const std::string& path, int error_number) {
  throw Error(ErrorCode::kIo, "cannot {} \"{}\": {}", action, path, std::generic_category().message(error_number));
}

inline void require_no_zero_byte(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    throw Error(ErrorCode::kIo, "cannot open \"{}\": a zero byte follows in the path", path.substr(0, path.find('\0')));
  }
}

}  // namespace tiercel
