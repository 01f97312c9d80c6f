// The C++ interface's errors, and its values. Include tiercel.hpp rather than this.
//
// Values are read and bound as bool, any integer type, float, double, std::string, std::string_view, Blob, Date,
// Timestamp, Time, Decimal, Interval and Uuid, or as a std::optional of one where NULL may occur. A conversion that
// would lose more than rounding throws. Any value, such as a nested one, can be read as an ArrowValue.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tiercel/arrow_owner.hpp"
#include "tiercel/tiercel.h"

// The inline namespace keeps these classes apart from the engine's own in a static link.
namespace tiercel {
inline namespace v1 {

using Date = std::chrono::sys_days;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;
using Time = std::chrono::hh_mm_ss<std::chrono::microseconds>;
using Blob = std::span<const std::byte>;
using Decimal = tiercel_decimal;
using Interval = tiercel_interval;

// In the order of its text.
struct Uuid {
  std::array<std::uint8_t, 16> bytes{};

  std::string to_string() const {
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
      for (const int digit : {bytes[i] >> 4, bytes[i] & 15}) text += "0123456789abcdef"[digit];
    }
    return text;
  }
  bool operator==(const Uuid&) const = default;
};

// An Arrow array of one row, which may outlive its result.
struct ArrowValue {
  ArrowOwner<ArrowSchema> schema;
  ArrowOwner<ArrowArray> array;
};

// Bytes [begin, end) of SQL text.
struct Position {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// what() has the code's name, what failed, the line of SQL with the place marked, and the hint.
class Error : public std::runtime_error {
 public:
  Error(tiercel_code code, const std::string& message)
      : std::runtime_error(tiercel_code_name(code) + (": " + message)), code_(code) {}
  explicit Error(const tiercel_error* error)
      : std::runtime_error(tiercel_error_message(error)),
        code_(tiercel_error_code(error)),
        hint_(tiercel_error_hint(error)) {
    if (Position position; tiercel_error_position(error, &position.begin, &position.end)) position_ = position;
  }

  tiercel_code code() const noexcept { return code_; }
  const std::string& hint() const noexcept { return hint_; }
  std::optional<Position> position() const noexcept { return position_; }

 private:
  tiercel_code code_;
  std::string hint_;
  std::optional<Position> position_;
};

namespace detail {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const noexcept { kRelease(handle); }
};
template <typename T, auto kRelease>
using Handle = std::unique_ptr<T, Releaser<kRelease>>;

[[noreturn]] inline void throw_error(tiercel_error* error) {
  const Handle<tiercel_error, tiercel_error_free> owner(error);
  throw Error(error);
}

inline void check(tiercel_error* error) {
  if (error != nullptr) throw_error(error);
}

// Calls a C function whose last parameter is its output.
template <typename Output, typename Function, typename... Arguments>
Output call(Function function, Arguments... arguments) {
  Output output{};
  check(function(arguments..., &output));
  return output;
}

// C would stop reading at a zero byte, and so act on other text than the caller gave.
inline std::string c_string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, "the text holds a zero byte");
  return std::string(text);
}

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// Whether a T points into the current row.
template <typename T>
inline constexpr bool kIsView = std::same_as<T, std::string_view> || std::same_as<T, Blob>;
template <typename T>
inline constexpr bool kIsView<std::optional<T>> = kIsView<T>;

[[noreturn]] inline void throw_too_narrow(tiercel_result* result, std::size_t column) {
  const char* text = nullptr;
  check(tiercel_get_text(result, column, &text, nullptr));
  throw Error(TIERCEL_ERROR_OUT_OF_RANGE, "the value " + std::string(text) + " of column \"" +
                                              tiercel_column_name(result, column) + "\" does not fit the C++ type");
}

template <typename T>
T read_number(tiercel_result* result, std::size_t column) {
  if constexpr (std::floating_point<T>) {
    const auto value = call<double>(tiercel_get_double, result, column);
    if (std::isfinite(value) && std::abs(value) > std::numeric_limits<T>::max()) throw_too_narrow(result, column);
    return static_cast<T>(value);
  } else if constexpr (std::is_signed_v<T>) {
    const auto value = call<std::int64_t>(tiercel_get_int64, result, column);
    if (!std::in_range<T>(value)) throw_too_narrow(result, column);
    return static_cast<T>(value);
  } else {
    const auto value = call<std::uint64_t>(tiercel_get_uint64, result, column);
    if (!std::in_range<T>(value)) throw_too_narrow(result, column);
    return static_cast<T>(value);
  }
}

template <typename T>
T read(tiercel_result* result, std::size_t column) {
  if constexpr (kIsOptional<T>) {
    if (tiercel_is_null(result, column) && column < tiercel_column_count(result)) return std::nullopt;
    return read<typename T::value_type>(result, column);
  } else if constexpr (std::same_as<T, bool>) {
    return call<bool>(tiercel_get_boolean, result, column);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return read_number<T>(result, column);
  } else if constexpr (std::same_as<T, std::string_view> || std::same_as<T, std::string>) {
    const char* text = nullptr;
    const auto size = call<std::size_t>(tiercel_get_text, result, column, &text);
    return T(text, size);
  } else if constexpr (std::same_as<T, Blob>) {
    const void* bytes = nullptr;
    const auto size = call<std::size_t>(tiercel_get_bytes, result, column, &bytes);
    return Blob(static_cast<const std::byte*>(bytes), size);
  } else if constexpr (std::same_as<T, Date>) {
    return Date(std::chrono::days(call<std::int32_t>(tiercel_get_date, result, column)));
  } else if constexpr (std::same_as<T, Timestamp>) {
    return Timestamp(std::chrono::microseconds(call<std::int64_t>(tiercel_get_timestamp, result, column)));
  } else if constexpr (std::same_as<T, Time>) {
    return Time(std::chrono::microseconds(call<std::int64_t>(tiercel_get_time, result, column)));
  } else if constexpr (std::same_as<T, Uuid>) {
    Uuid uuid;
    check(tiercel_get_uuid(result, column, uuid.bytes.data()));
    return uuid;
  } else if constexpr (std::same_as<T, ArrowValue>) {
    ArrowValue value;
    check(tiercel_get_arrow(result, column, value.schema.get(), value.array.get()));
    return value;
  } else if constexpr (std::same_as<T, Decimal>) {
    return call<Decimal>(tiercel_get_decimal, result, column);
  } else {
    static_assert(std::same_as<T, Interval>, "a value cannot be read as this type");
    return call<Interval>(tiercel_get_interval, result, column);
  }
}

// Calls give(bind, append, arguments...) with the two C functions that take a value of this type.
template <typename T>
tiercel_error* give_value(const T& value, const auto& give) {
  if constexpr (std::same_as<T, std::nullopt_t> || std::same_as<T, std::nullptr_t>) {
    return give(tiercel_bind_null, tiercel_append_null);
  } else if constexpr (kIsOptional<T>) {
    return value ? give_value(*value, give) : give(tiercel_bind_null, tiercel_append_null);
  } else if constexpr (std::same_as<T, bool>) {
    return give(tiercel_bind_boolean, tiercel_append_boolean, value);
  } else if constexpr (std::integral<T>) {
    if (std::in_range<std::int64_t>(value))
      return give(tiercel_bind_int64, tiercel_append_int64, static_cast<std::int64_t>(value));
    return give(tiercel_bind_uint64, tiercel_append_uint64, static_cast<std::uint64_t>(value));
  } else if constexpr (std::floating_point<T>) {
    return give(tiercel_bind_double, tiercel_append_double, static_cast<double>(value));
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    if constexpr (std::is_pointer_v<T>) {
      if (value == nullptr) return give(tiercel_bind_null, tiercel_append_null);
    }
    const std::string_view text = value;
    return give(tiercel_bind_text, tiercel_append_text, text.data(), text.size());
  } else if constexpr (std::convertible_to<const T&, Blob>) {
    const Blob bytes = value;
    return give(tiercel_bind_blob, tiercel_append_blob, bytes.data(), bytes.size());
  } else if constexpr (std::convertible_to<T, Date>) {
    const auto days = Date(value).time_since_epoch().count();
    if (!std::in_range<std::int32_t>(days)) throw Error(TIERCEL_ERROR_OUT_OF_RANGE, "the date is out of range");
    return give(tiercel_bind_date, tiercel_append_date, static_cast<std::int32_t>(days));
  } else if constexpr (std::convertible_to<T, Timestamp>) {
    return give(tiercel_bind_timestamp, tiercel_append_timestamp, Timestamp(value).time_since_epoch().count());
  } else if constexpr (std::same_as<T, Time>) {
    return give(tiercel_bind_time, tiercel_append_time, value.to_duration().count());
  } else if constexpr (std::same_as<T, Uuid>) {
    const std::string text = value.to_string();
    const auto bind = [](tiercel_statement* statement, std::size_t number, const char* bytes, std::size_t size) {
      return tiercel_bind_cast(statement, number, "UUID", bytes, size);
    };
    return give(bind, tiercel_append_text, text.data(), text.size());
  } else if constexpr (std::same_as<T, Decimal>) {
    return give(tiercel_bind_decimal, tiercel_append_decimal, value);
  } else {
    static_assert(std::same_as<T, Interval>, "SQL has no type for this value");
    return give(tiercel_bind_interval, tiercel_append_interval, value);
  }
}

}  // namespace detail
}  // namespace v1
}  // namespace tiercel
