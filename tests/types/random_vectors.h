// Seeded random vectors of every lane and form, beside the values that they stand for.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "common/simd.h"
#include "types/core/hash.h"
#include "types/vector_ops.h"

namespace tiercel::test {

inline constexpr std::size_t kEdgeRowCounts[] = {0, 1, 7, 63, 64, 65, 200, 2047, 2048, 2049};
inline constexpr Lane kAllLanes[] = {Lane::kInt8,    Lane::kInt16,   Lane::kInt32,    Lane::kInt64, Lane::kInt128,
                                     Lane::kFloat32, Lane::kFloat64, Lane::kInterval, Lane::kString};
inline constexpr VectorForm kAllForms[] = {VectorForm::kFlat, VectorForm::kConstant, VectorForm::kDictionary};

// A type whose values can travel in the lane.
inline Type type_in(Lane lane) {
  if (is_integer_lane(lane)) return TypeId::kHugeInt;
  if (lane == Lane::kFloat32) return TypeId::kFloat;
  if (lane == Lane::kFloat64) return TypeId::kDouble;
  return lane == Lane::kInterval ? TypeId::kInterval : TypeId::kVarchar;
}

inline bool not_distinct(const Value& a, const Value& b) {
  return a.is_null() || b.is_null() ? a.is_null() == b.is_null() : compare(a, b) == 0;
}

inline std::vector<Value> values_of(const Vector& vector, std::size_t row_count) {
  std::vector<Value> values;
  values.reserve(row_count);
  for (std::size_t row = 0; row < row_count; ++row)
    values.push_back(value_at(vector, type_in(vector.value_lane()), row));
  return values;
}

class RandomVectors {
 public:
  RandomVectors(std::uint64_t seed, MemoryPool& pool) : state_(seed << 32), arena_(pool) {}

  std::uint64_t word() { return core::hash_word(++state_); }
  std::size_t below(std::size_t limit) { return word() % limit; }

  // Each bit is set with a chance of `per_mille`. As in validity, the bits past the rows are arbitrary.
  std::uint64_t* bitmap(std::size_t row_count, std::size_t per_mille) {
    auto* words = arena_.allocate<std::uint64_t>(mask_words(row_count));
    for (std::size_t i = 0; i < mask_words(row_count); ++i) words[i] = word();
    for (std::size_t row = 0; row < row_count; ++row) (below(1000) < per_mille ? set_bit : clear_bit)(words, row);
    return words;
  }

  std::uint64_t* mask(std::size_t row_count, std::size_t per_mille) {
    std::uint64_t* words = bitmap(row_count, per_mille);
    for (std::size_t row = row_count; row % 64 != 0; ++row) clear_bit(words, row);
    return words;
  }

  // Half of the vectors have NULLs. With `few_values`, nearly every value is a common or an awkward one.
  Vector vector(Lane lane, VectorForm form, std::size_t row_count, bool few_values = false) {
    const std::size_t count = form == VectorForm::kConstant ? 1 : row_count;
    Vector result = form == VectorForm::kDictionary ? codes(lane, count, few_values) : flat(lane, count, few_values);
    result.form = form;
    if (below(2) == 0) result.validity = bitmap(count, 700);
    return result;
  }

 private:
  Vector flat(Lane lane, std::size_t count, bool few_values) {
    return dispatch_lane(lane, [&]<typename T>(T) {
      T* values = arena_.allocate<T>(count);
      for (std::size_t i = 0; i < count; ++i)
        values[i] = below(few_values ? 50 : 2) == 0 ? any_value<T>() : common_value<T>();
      return flat_vector(values);
    });
  }

  Vector codes(Lane lane, std::size_t count, bool few_values) {
    const std::size_t size = 1 + below(below(2) == 0 ? 10 : 400);
    const Dictionary& dictionary =
        dictionaries_.emplace_back(Dictionary{new_dictionary_id(), flat(lane, size, few_values), size});
    Vector result = dispatch_integer_lane(below(3) == 0 ? Lane::kInt32 : dictionary.code_lane(), [&]<typename T>(T) {
      T* values = arena_.allocate<T>(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(below(size));
      return flat_vector(values);
    });
    result.dictionary = &dictionary;
    return result;
  }

  template <typename T>
  T any_value() {
    if constexpr (std::is_same_v<T, StringRef>) {
      std::string text(below(40), '\0');
      for (char& c : text) c = "\0ab\xff"[below(4)];
      return copy_string(text, arena_);
    } else {
      const std::uint64_t words[2] = {word(), word()};
      T value;
      std::memcpy(&value, words, sizeof(T));
      return value;
    }
  }

  template <typename T>
  T common_value() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, StringRef>) {
      using namespace std::string_view_literals;
      return copy_string(one_of({""sv, "a"sv, "a\0"sv, "twelve bytes"sv, "twelve bytes\0"sv,
                                 "twelve bytes and a few more"sv, "twelve bytes and a few less"sv}),
                         arena_);
    } else if constexpr (std::is_same_v<T, Interval>) {
      return one_of<Interval>({{1, 0, 0}, {0, 30, 0}, {0, 29, core::kMicrosPerDay}, {0, 0, -1}, {0, 0, 0}});
    } else if constexpr (std::is_floating_point_v<T>) {
      return one_of<T>(
          {0, -T{0}, 1, -1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()});
    } else {
      const IntegerRange range = lane_range(lane_of<T>());
      return static_cast<T>(one_of<Int128>({0, 1, -1, 100, range.min, range.max}));
    }
  }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::uint64_t state_;
  Arena arena_;
  std::deque<Dictionary> dictionaries_;
};

// A test that runs once for each SIMD level that the processor has.
class EverySimdLevel : public testing::TestWithParam<SimdLevel> {
 protected:
  EverySimdLevel() { set_simd_level(GetParam()); }
  ~EverySimdLevel() override { set_simd_level(original_level_); }

  SimdLevel original_level_ = simd_level();
  MemoryPool pool_;
  Arena arena_{pool_};
  RandomVectors random_{1, pool_};
};

}  // namespace tiercel::test

#define TIERCEL_AT_EVERY_SIMD_LEVEL(Suite)                                                     \
  using Suite = ::tiercel::test::EverySimdLevel;                                               \
  INSTANTIATE_TEST_SUITE_P(Simd, Suite, testing::ValuesIn(::tiercel::supported_simd_levels()), \
                           [](const auto& level) { return std::string(::tiercel::simd_level_name(level.param)); })
