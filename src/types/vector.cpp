// Dictionary ids, and single values to and from vectors.
#include <atomic>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

template <typename T>
Vector constant_of(T value, Arena& arena) {
  T* data = arena.allocate<T>(1);
  *data = value;
  return {.data = data, .lane = lane_of<T>(), .form = VectorForm::kConstant};
}

std::size_t code_at(const Vector& vector, std::size_t row) {
  return dispatch_integer_lane(vector.lane,
                               [&]<typename T>(T) { return static_cast<std::size_t>(vector.values<T>()[row]); });
}

}  // namespace

std::uint64_t new_dictionary_id() {
  static std::atomic<std::uint64_t> next_id = 1;
  return next_id.fetch_add(1, std::memory_order_relaxed);
}

Vector null_vector(Lane lane) {
  alignas(kSimdPadding) static constexpr std::uint64_t kZeros[2 * kSimdPadding / sizeof(std::uint64_t)] = {};
  return {.data = kZeros, .validity = kZeros, .lane = lane, .form = VectorForm::kConstant, .stable = true};
}

Vector constant_vector(const Value& value, Arena& arena) {
  const Type& type = value.type();
  if (value.is_null()) return null_vector(type.is_integral() ? Lane::kInt8 : type.full_lane());
  if (type.is_string()) return constant_of(copy_string(value.as_string(), arena), arena);
  if (type.id() == TypeId::kFloat) return constant_of(static_cast<float>(value.as_floating()), arena);
  if (type.id() == TypeId::kDouble) return constant_of(value.as_floating(), arena);
  if (type.id() == TypeId::kInterval) return constant_of(value.as_interval(), arena);
  const Int128 number = value.as_integral();
  return dispatch_integer_lane(lane_for({number, number}),
                               [&]<typename T>(T) { return constant_of(static_cast<T>(number), arena); });
}

Value value_at(const Vector& vector, const Type& type, std::size_t row) {
  if (!vector.is_valid(row)) return Value::null(type);
  if (vector.is_dictionary()) return value_at(vector.dictionary->values, type, code_at(vector, row));
  return dispatch_lane(vector.lane, [&]<typename T>(T) {
    const T& value = vector.values<T>()[vector.is_constant() ? 0 : row];
    if constexpr (std::is_same_v<T, StringRef>) {
      return Value::bytes(type, std::string(value.view()));
    } else if constexpr (std::is_same_v<T, Interval>) {
      return Value::interval(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return Value::floating(type, value);
    } else {
      return Value::integral(type, value);
    }
  });
}

}  // namespace tiercel
