// A column of a batch: a small view that owns nothing and is passed by value. Its memory belongs to whoever produced
// it, usually in an Arena, and lasts until that producer is asked for its next batch.
//
// What always holds:
// 1. A vector says how it is laid out, and the plan says what it means. An integral column may arrive in any integer
//    lane, and in another lane or form in the next batch; to_lane() and to_layout() are free when nothing changes.
// 2. kSimdPadding bytes past the last value or validity word are readable.
// 3. A NULL row holds an arbitrary number, but a code inside the dictionary, or a readable StringRef.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "common/arena.h"
#include "types/mask.h"
#include "types/string_ref.h"
#include "types/type.h"

namespace tiercel {

// The most rows that a batch between two operators has.
inline constexpr std::size_t kBatchRows = 2048;

enum class VectorForm : std::uint8_t {
  kFlat,        // One value a row.
  kConstant,    // One value, and one validity bit, for all rows.
  kDictionary,  // One code a row, in the lane kInt8, kInt16 or kInt32, never negative.
};

struct Dictionary;

struct Vector {
  const void* data = nullptr;
  const std::uint64_t* validity = nullptr;  // Null when no row is NULL.
  const Dictionary* dictionary = nullptr;
  Lane lane = Lane::kInt8;  // Of `data`, so of the codes in a dictionary vector.
  VectorForm form = VectorForm::kFlat;
  // The bytes of long strings, and the dictionary, last as long as the query: an operator that keeps rows need not
  // copy them. It says nothing of `data` and `validity`.
  bool stable = false;

  template <typename T>
  const T* values() const {
    return static_cast<const T*>(data);
  }
  bool is_flat() const { return form == VectorForm::kFlat; }
  bool is_constant() const { return form == VectorForm::kConstant; }
  bool is_dictionary() const { return form == VectorForm::kDictionary; }
  bool is_valid(std::size_t row) const { return validity == nullptr || test_bit(validity, is_constant() ? 0 : row); }
  // The lane of the values, whatever the form.
  Lane value_lane() const;
  // A dictionary vector's codes, as a flat integer vector with the same validity.
  Vector codes() const { return {.data = data, .validity = validity, .lane = lane}; }
};

// The entries that codes refer to. It never changes, so work done on it may be cached under its id.
struct Dictionary {
  std::uint64_t id = 0;  // From new_dictionary_id().
  Vector values;         // Flat, with no NULLs and at least one entry.
  std::size_t size = 0;
  bool sorted = false;  // Strictly ascending, so codes compare as their values do.

  Lane code_lane() const { return lane_for({0, static_cast<Int128>(size) - 1}); }
};

// Never repeats in a process, and is never 0.
std::uint64_t new_dictionary_id();

inline Lane Vector::value_lane() const { return is_dictionary() ? dictionary->values.lane : lane; }

struct Batch {
  std::vector<Vector> columns;
  std::size_t row_count = 0;
};

template <typename T>
constexpr Lane lane_of() {
  if constexpr (std::is_same_v<T, std::int8_t>)
    return Lane::kInt8;
  else if constexpr (std::is_same_v<T, std::int16_t>)
    return Lane::kInt16;
  else if constexpr (std::is_same_v<T, std::int32_t>)
    return Lane::kInt32;
  else if constexpr (std::is_same_v<T, std::int64_t>)
    return Lane::kInt64;
  else if constexpr (std::is_same_v<T, Int128>)
    return Lane::kInt128;
  else if constexpr (std::is_same_v<T, float>)
    return Lane::kFloat32;
  else if constexpr (std::is_same_v<T, double>)
    return Lane::kFloat64;
  else if constexpr (std::is_same_v<T, Interval>)
    return Lane::kInterval;
  else {
    static_assert(std::is_same_v<T, StringRef>);
    return Lane::kString;
  }
}

template <typename T>
Vector flat_vector(const T* values, const std::uint64_t* validity = nullptr) {
  return {.data = values, .validity = validity, .lane = lane_of<T>()};
}

// Calls visit(T{}) with the C++ type of an integer lane.
template <typename Visit>
decltype(auto) dispatch_integer_lane(Lane lane, Visit&& visit) {
  switch (lane) {
    case Lane::kInt8:
      return visit(std::int8_t{});
    case Lane::kInt16:
      return visit(std::int16_t{});
    case Lane::kInt32:
      return visit(std::int32_t{});
    case Lane::kInt64:
      return visit(std::int64_t{});
    default:
      return visit(Int128{});
  }
}

// Calls visit(T{}) with the C++ type of any lane.
template <typename Visit>
decltype(auto) dispatch_lane(Lane lane, Visit&& visit) {
  switch (lane) {
    case Lane::kFloat32:
      return visit(float{});
    case Lane::kFloat64:
      return visit(double{});
    case Lane::kInterval:
      return visit(Interval{});
    case Lane::kString:
      return visit(StringRef{});
    default:
      return dispatch_integer_lane(lane, visit);
  }
}

// A string whose bytes live in the arena, unless they fit inline.
inline StringRef copy_string(std::string_view text, Arena& arena) {
  if (text.size() <= StringRef::kInlineBytes) return StringRef(text);
  char* bytes = arena.allocate_text(text.size());
  std::memcpy(bytes, text.data(), text.size());
  return {bytes, text.size()};
}

}  // namespace tiercel
