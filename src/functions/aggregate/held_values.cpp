#include "functions/aggregate/held_values.h"

#include "types/vector_ops.h"

namespace tiercel {
namespace {

template <typename Float>
Vector floats_to_words(const Vector& floats, std::size_t count, Arena& arena) {
  const auto* values = floats.values<Float>();
  auto* words = arena.allocate<std::int64_t>(count);
  for (std::size_t i = 0; i < count; ++i) words[i] = order_key(static_cast<double>(values[i]));
  return flat_vector(words, floats.validity);
}

template <typename Float>
Vector words_to_floats(const Vector& words, std::size_t count, Arena& arena) {
  auto* floats = arena.allocate<Float>(count);
  for (std::size_t i = 0; i < count; ++i)
    floats[i] = static_cast<Float>(double_of_word(words.values<std::int64_t>()[i]));
  return flat_vector(floats, words.validity);
}

}  // namespace

Vector to_held(Vector values, std::size_t count, const ColumnLayout& layout, Arena& arena) {
  if (layout.dictionary != nullptr) values = to_layout(values, count, layout, arena).codes();
  if (layout.lane == Lane::kFloat32) return floats_to_words<float>(flatten(values, count, arena), count, arena);
  if (layout.lane == Lane::kFloat64) return floats_to_words<double>(flatten(values, count, arena), count, arena);
  return to_lane(values, count, held_lane(layout.lane), arena);
}

Vector from_held(Vector held, std::size_t count, const ColumnLayout& layout, Arena& arena) {
  if (layout.lane == Lane::kFloat32) return words_to_floats<float>(held, count, arena);
  if (layout.lane == Lane::kFloat64) return words_to_floats<double>(held, count, arena);
  if (layout.dictionary == nullptr) return held;
  return vector_in_layout(to_lane(held, count, layout.lane, arena).data, held.validity, layout);
}

}  // namespace tiercel
