// How the driver fails. The driver is a client of the public interface, so Error here is that of tiercel.hpp.
#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "api/adbc/adbc_abi.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::adbc {

// What only ADBC can get wrong.
struct Failure : std::runtime_error {
  template <typename... Arguments>
  Failure(Status status, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)), status(status) {}

  Status status;
};

// Describes the exception being handled in `out`, which may be null.
Status report_exception(AdbcError* out) noexcept;

template <typename T>
T* required(T* argument, const char* name) {
  if (argument == nullptr) throw Failure(Status::kInvalidArgument, "the argument \"{}\" is NULL", name);
  return argument;
}

}  // namespace tiercel::adbc
