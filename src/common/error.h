// The one exception type of the engine: a stable code for programs, and for people what failed, where, and what to try.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel {

// The names from error_code_name() are part of the public interface.
enum class ErrorCode : std::uint8_t {
  kSyntax,
  kUnknownTable,
  kUnknownColumn,
  kUnknownFunction,
  kUnknownType,
  kUnknownSetting,
  kAmbiguousName,
  kAlreadyExists,
  kTypeMismatch,
  kInvalidQuery,     // Well-formed SQL that has no meaning, such as an aggregate in WHERE.
  kInvalidArgument,  // A function, setting or API call was given a value that it cannot take.
  kConversion,
  kOutOfRange,
  kDivisionByZero,
  kCardinality,
  kConstraint,
  kConflict,
  kReadOnly,
  kPermission,
  kIo,
  kCorruptFile,
  kUnsupported,
  kLimitExceeded,
  kOutOfMemory,
  kInterrupted,
  kInternal,
};

// "unknown_column" for kUnknownColumn. The text is static and ends in a zero byte.
std::string_view error_code_name(ErrorCode code);

// Bytes [begin, end) of the SQL text. The default says that no position is known.
struct SourceSpan {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool known() const { return end != 0; }
};

class Error : public std::exception {
 public:
  template <typename... Arguments>
  Error(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : Error(format, fmt::make_format_args(arguments...), code) {}
  Error(const Error&);
  Error(Error&&) noexcept;
  Error& operator=(const Error&);
  Error& operator=(Error&&) noexcept;
  ~Error() override;

  // Sets the position, unless a more exact one is already there.
  Error& at(SourceSpan span);
  Error& hint(std::string text);
  // Hints `did you mean "name"?`. An empty name gives no hint.
  Error& suggest(std::string_view name);

  ErrorCode code() const { return code_; }
  SourceSpan span() const { return span_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // The code, the message, the line of `sql` with the span marked, and the hint.
  std::string render(std::string_view sql) const;

 private:
  Error(fmt::string_view format, fmt::format_args arguments, ErrorCode code);

  ErrorCode code_;
  SourceSpan span_;
  std::string message_;
  std::string hint_;
};

// The candidate that `name` is most likely a misspelling of, or "" if none is near.
std::string closest_name(std::string_view name, const std::vector<std::string>& candidates);

[[noreturn]] void throw_failed_check(const char* condition, const char* file, int line);

}  // namespace tiercel

// For Tiercel's own bugs, never for bad SQL or bad files. It throws, so that the host survives.
#define TIERCEL_CHECK(condition) ((condition) ? void() : ::tiercel::throw_failed_check(#condition, __FILE__, __LINE__))

// A check too costly for a release build.
#ifdef NDEBUG
#define TIERCEL_DEBUG_CHECK(condition) static_cast<void>(sizeof(!(condition)))
#else
#define TIERCEL_DEBUG_CHECK(condition) TIERCEL_CHECK(condition)
#endif
