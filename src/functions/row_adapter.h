// Turns a function of one row into a kernel, taking care of lanes, constants, NULLs and errors.
//
// The function is a lambda whose parameters are any of std::int32_t, std::int64_t, Int128, float, double, Interval and
// std::string_view, after an optional `const Call&`. An integer parameter must hold every value of its argument.
// It returns one of those or bool; or that in a core::Checked if it can fail, or in a std::optional if it can give
// NULL. Returned text points into an argument or into the call's arena.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "functions/scalar_function.h"
#include "types/core/arithmetic.h"

namespace tiercel {

// Flat or constant as before, in `lane`.
Vector change_lane(Vector vector, std::size_t row_count, Lane lane, Arena& arena);
inline Vector argument_in_lane(const Call& call, std::size_t argument, Lane lane) {
  return change_lane(call.arguments[argument], call.row_count, lane, call.arena);
}
// Holds the argument's value in every active row. It reads the batch, unless the argument is a constant.
IntegerRange measure_argument(const Call& call, std::size_t argument);
// The same from the facts and the lane alone.
IntegerRange bound_argument(const Call& call, std::size_t argument);
// One of the two, if it lies within `limits` and fast paths are on. It measures only if it must.
std::optional<IntegerRange> argument_within(const Call& call, std::size_t argument, const IntegerRange& limits);
// A copy of the active rows that a kernel may change.
std::uint64_t* copy_active_rows(const Call& call);
// A text result may not be longer than kMaxStringBytes.
void check_result_size(UInt128 bytes);
char* allocate_result_text(UInt128 bytes, Arena& arena);
// A copy in the arena.
std::string_view keep_text(std::string_view text, Arena& arena);
// Raises the error for a row, naming the function and the values.
[[noreturn]] void throw_row_error(const Call& call, std::size_t row, core::Status status);

namespace detail {

template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, std::string_view>, StringRef,
                                  std::conditional_t<std::is_same_v<T, bool>, std::int8_t, T>>;

template <typename T>
class RowReader {
 public:
  RowReader(const Call& call, std::size_t argument)
      : values_(argument_in_lane(call, argument, lane_of<Stored<T>>()).template values<Stored<T>>()),
        row_bits_(call.arguments[argument].is_constant() ? 0 : ~std::size_t{0}) {}

  T operator[](std::size_t row) const {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return values_[row & row_bits_].view();
    } else {
      return values_[row & row_bits_];
    }
  }

 private:
  const Stored<T>* values_;
  std::size_t row_bits_;
};

template <typename T>
class RowWriter {
 public:
  explicit RowWriter(const Call& call) : call_(call), values_(call.arena.allocate<Stored<T>>(call.row_count)) {
    if (std::is_same_v<T, std::string_view> && call.active != nullptr) {
      std::memset(static_cast<void*>(values_), 0, call.row_count * sizeof(Stored<T>));
    }
  }

  void write(std::size_t row, T value) { values_[row] = Stored<T>(value); }
  void write(std::size_t row, const std::optional<T>& value) { value ? write(row, *value) : write_null(row); }
  void write(std::size_t row, const core::Checked<T>& result) {
    if (result.ok()) [[likely]] {
      return write(row, result.value);
    }
    if (!call_.site.null_on_error) throw_row_error(call_, row, result.status);
    write_null(row);
  }
  Vector finish() const { return flat_vector(values_, validity_); }

 private:
  void write_null(std::size_t row) {
    if (validity_ == nullptr) validity_ = copy_active_rows(call_);
    clear_bit(validity_, row);
    write(row, T{});
  }

  const Call& call_;
  Stored<T>* values_;
  std::uint64_t* validity_ = nullptr;
};

template <typename T>
struct Unwrapped : std::type_identity<T> {};
template <typename T>
struct Unwrapped<std::optional<T>> : std::type_identity<T> {};
template <typename T>
struct Unwrapped<core::Checked<T>> : std::type_identity<T> {};

}  // namespace detail

// Calls compute(row) for each active row, for a kernel that reads its arguments itself.
template <typename Compute>
Vector compute_rows(const Call& call, Compute compute) {
  detail::RowWriter<typename detail::Unwrapped<decltype(compute(0))>::type> writer(call);
  if (call.active != nullptr) {
    for_each_set_bit(call.active, call.row_count, [&](std::size_t row) { writer.write(row, compute(row)); });
  } else {
    for (std::size_t row = 0, count = call.row_count; row < count; ++row) writer.write(row, compute(row));
  }
  return writer.finish();
}

// Calls function(values...) for each active row, with the arguments read as `Parameters`.
template <typename... Parameters, typename Function>
Vector map_rows(const Call& call, Function function) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    const std::tuple<detail::RowReader<Parameters>...> readers{detail::RowReader<Parameters>(call, kIndex)...};
    return compute_rows(call, [readers, function]([[maybe_unused]] std::size_t row) {
      return function(std::get<kIndex>(readers)[row]...);
    });
  }(std::index_sequence_for<Parameters...>{});
}

namespace detail {

template <typename Function, typename Result, typename... Parameters>
Kernel adapt(Result (Function::*)(Parameters...) const) {
  return [](const Call& call) { return map_rows<Parameters...>(call, Function{}); };
}

template <typename Function, typename Result, typename... Parameters>
Kernel adapt(Result (Function::*)(const Call&, Parameters...) const) {
  return [](const Call& call) {
    return map_rows<Parameters...>(call, [&call](Parameters... values) { return Function{}(call, values...); });
  };
}

}  // namespace detail

template <typename Function>
Kernel per_row(Function) {
  return detail::adapt<Function>(&Function::operator());
}

inline constexpr TypeId kIntegerTypes[] = {TypeId::kTinyInt,   TypeId::kSmallInt, TypeId::kInteger,
                                           TypeId::kBigInt,    TypeId::kHugeInt,  TypeId::kUTinyInt,
                                           TypeId::kUSmallInt, TypeId::kUInteger, TypeId::kUBigInt};

// Adds a copy of `overload` for each of `types`, which stands in for every kAnyType in its signature.
void add_for_types(std::vector<ScalarFunction>& overloads, std::span<const TypeId> types,
                   const ScalarFunction& overload);

}  // namespace tiercel
