// The boundary at which exceptions become tiercel_errors.
#pragma once

#include <string>
#include <string_view>

#include "common/error.h"
#include "tiercel/tiercel.h"

struct tiercel_error {
  tiercel_code code;
  tiercel::SourceSpan span;
  std::string message;
  std::string hint;
};

namespace tiercel {

// The exception being handled, whose position refers to `sql`. Never null, even when memory has run out.
tiercel_error* current_error(std::string_view sql) noexcept;

// The body of every exported function that can fail.
template <typename Body>
tiercel_error* guard(std::string_view sql, const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error(sql);
  }
}

template <typename Body>
tiercel_error* guard(const Body& body) noexcept {
  return guard({}, body);
}

// Frees the error that a callback has returned.
[[noreturn]] void throw_host_error(tiercel_error* error);
[[noreturn]] void throw_null_argument(const char* name);

template <typename T>
T* not_null(T* argument, const char* name) {
  if (argument == nullptr) throw_null_argument(name);
  return argument;
}

// An output argument, zeroed first so that a failure leaves nothing to release.
template <typename T>
T& cleared(T* out) {
  return *not_null(out, "out") = T{};
}

}  // namespace tiercel
