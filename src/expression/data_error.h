#pragma once

#include "common/error.h"

namespace tiercel {

// Errors that a value causes, unlike lack of memory, an interruption or a bug.
inline bool is_data_error(const Error& error) {
  const ErrorCode code = error.code();
  return code == ErrorCode::kConversion || code == ErrorCode::kOutOfRange || code == ErrorCode::kDivisionByZero ||
         code == ErrorCode::kInvalidArgument;
}

}  // namespace tiercel
