#include "api/c_error.h"

#include <algorithm>
#include <memory>
#include <new>

#include "common/credentials.h"
#include "parser/secrets.h"

namespace tiercel {
namespace {

// In the order of the public numbers, from 1. New codes go at the end, wherever they stand in ErrorCode.
constexpr ErrorCode kPublicOrder[] = {
    ErrorCode::kSyntax,       ErrorCode::kUnknownTable,   ErrorCode::kUnknownColumn,   ErrorCode::kUnknownFunction,
    ErrorCode::kUnknownType,  ErrorCode::kUnknownSetting, ErrorCode::kAmbiguousName,   ErrorCode::kAlreadyExists,
    ErrorCode::kTypeMismatch, ErrorCode::kInvalidQuery,   ErrorCode::kInvalidArgument, ErrorCode::kConversion,
    ErrorCode::kOutOfRange,   ErrorCode::kDivisionByZero, ErrorCode::kCardinality,     ErrorCode::kConstraint,
    ErrorCode::kConflict,     ErrorCode::kReadOnly,       ErrorCode::kPermission,      ErrorCode::kIo,
    ErrorCode::kCorruptFile,  ErrorCode::kUnsupported,    ErrorCode::kLimitExceeded,   ErrorCode::kOutOfMemory,
    ErrorCode::kInterrupted,  ErrorCode::kInternal,
};
static_assert(std::size(kPublicOrder) == static_cast<std::size_t>(ErrorCode::kInternal) + 1);

// Handed out when no error can be allocated. Its message is short enough to need no allocation either.
tiercel_error* out_of_memory_error() {
  static tiercel_error error{.code = TIERCEL_ERROR_OUT_OF_MEMORY, .message = "out_of_memory"};
  return &error;
}

Error current_exception_as_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kOutOfMemory, "the system has run out of memory"};
  } catch (const std::exception& exception) {
    return {ErrorCode::kInternal, "{}", exception.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an exception of unknown type"};
  }
}

// A message may quote any value, and that may be a URL or a connection string.
Error without_credentials(const Error& error) {
  return Error(error.code(), "{}", hide_credentials(error.message()))
      .at(error.span())
      .hint(hide_credentials(error.hint()));
}

}  // namespace

tiercel_error* current_error(std::string_view sql) noexcept {
  try {
    const Error error = without_credentials(current_exception_as_error());
    const auto code = static_cast<tiercel_code>(std::ranges::find(kPublicOrder, error.code()) - kPublicOrder + 1);
    return new tiercel_error{code, error.span(), error.render(hide_credentials_in_sql(sql)), error.hint()};
  } catch (...) {
    return out_of_memory_error();
  }
}

void throw_host_error(tiercel_error* error) {
  const std::unique_ptr<tiercel_error, void (*)(tiercel_error*)> owner(error, tiercel_error_free);
  const ErrorCode code = kPublicOrder[error->code - 1];
  std::string_view message = error->message;
  if (const std::string name = fmt::format("{}: ", error_code_name(code)); message.starts_with(name)) {
    message.remove_prefix(name.size());
  }
  throw Error(code, "{}", message);
}

void throw_null_argument(const char* name) {
  throw Error(ErrorCode::kInvalidArgument, "the argument \"{}\" is NULL", name);
}

}  // namespace tiercel

const char* tiercel_code_name(tiercel_code code) {
  if (code == TIERCEL_OK) return "ok";
  const std::size_t index = static_cast<std::size_t>(code) - 1;
  if (index >= std::size(tiercel::kPublicOrder)) return "unknown";
  return tiercel::error_code_name(tiercel::kPublicOrder[index]).data();
}

tiercel_code tiercel_error_code(const tiercel_error* error) { return error != nullptr ? error->code : TIERCEL_OK; }

const char* tiercel_error_message(const tiercel_error* error) { return error != nullptr ? error->message.c_str() : ""; }

const char* tiercel_error_hint(const tiercel_error* error) { return error != nullptr ? error->hint.c_str() : ""; }

bool tiercel_error_position(const tiercel_error* error, size_t* begin, size_t* end) {
  if (error == nullptr || !error->span.known()) return false;
  if (begin != nullptr) *begin = error->span.begin;
  if (end != nullptr) *end = error->span.end;
  return true;
}

void tiercel_error_free(tiercel_error* error) {
  if (error != tiercel::out_of_memory_error()) delete error;
}

tiercel_error* tiercel_error_new(tiercel_code code, const char* message) {
  if (static_cast<std::size_t>(code) - 1 >= std::size(tiercel::kPublicOrder)) code = TIERCEL_ERROR_INVALID_ARGUMENT;
  try {
    const std::string_view text = message != nullptr ? message : "the host's callback failed";
    const std::string name = fmt::format("{}: ", tiercel_code_name(code));
    return new tiercel_error{.code = code, .message = (text.starts_with(name) ? "" : name) + std::string(text)};
  } catch (...) {
    return tiercel::out_of_memory_error();
  }
}
