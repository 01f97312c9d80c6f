// mode and entropy, which count how often each value occurs among those that a group holds.
#include <algorithm>
#include <cmath>

#include "functions/aggregate/held_rows.h"
#include "types/vector_hash.h"

namespace tiercel {
namespace {

using Recipe = std::optional<AggregateRecipe>;

template <typename T>
struct Tally {
  T value;
  std::size_t count;
};

// The distinct values of a group, in the order in which they first occur.
template <typename T>
class Tallies {
 public:
  explicit Tallies(const HeldGroup& group)
      : scratch_(group.scratch()), tallies_(scratch_.allocate<Tally<T>>(group.count())) {
    constexpr std::size_t kFirstCapacity = 1024;
    rebuild(std::bit_ceil(2 * std::min(group.count(), kFirstCapacity)));
    for (const T& value : std::span(group.values<T>(), group.count())) {
      if (2 * size_ > mask_) rebuild(4 * (mask_ + 1));
      Tally<T>*& tally = slot_of(value);
      if (tally == nullptr) *(tally = tallies_ + size_++) = {value, 0};
      ++tally->count;
    }
  }

  std::span<const Tally<T>> all() const { return {tallies_, size_}; }

 private:
  static std::uint64_t hash(const T& value) {
    if constexpr (std::is_same_v<T, StringRef>) {
      return hash_string(value);
    } else {
      return core::hash_int128(order_key(value));
    }
  }

  Tally<T>*& slot_of(const T& value) {
    std::size_t slot = hash(value) & mask_;
    while (slots_[slot] != nullptr && order_key(slots_[slot]->value) != order_key(value)) slot = (slot + 1) & mask_;
    return slots_[slot];
  }

  void rebuild(std::size_t slot_count) {
    slots_ = scratch_.allocate_zeroed<Tally<T>*>(slot_count);
    mask_ = slot_count - 1;
    for (Tally<T>& tally : std::span(tallies_, size_)) slot_of(tally.value) = &tally;
  }

  Arena& scratch_;
  Tally<T>* tallies_;
  std::size_t size_ = 0;
  Tally<T>** slots_ = nullptr;
  std::size_t mask_ = 0;
};

Vector finish_mode(const FinishInput& input) {
  const ColumnLayout layout = input.arguments[0].layout();
  const Vector held = dispatch_held(layout.lane, [&]<typename T>(T) {
    return map_held_groups<T>(input, [](const HeldGroup& group) {
      return std::ranges::max_element(Tallies<T>(group).all(), {}, &Tally<T>::count)->value;
    });
  });
  return from_held(held, input.group_count, layout, input.arena);
}

Vector finish_entropy(const FinishInput& input) {
  Vector entropies = dispatch_held(input.arguments[0].layout().lane, [&]<typename T>(T) {
    return map_held_groups<double>(input, [](const HeldGroup& group) {
      const Tallies<T> tallies(group);
      double entropy = 0;
      for (const Tally<T>& tally : tallies.all()) {
        const double share = static_cast<double>(tally.count) / static_cast<double>(group.count());
        entropy -= share * std::log2(share);
      }
      return entropy;
    });
  });
  entropies.validity = nullptr;
  return entropies;
}

Recipe choose_mode(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  return AggregateRecipe{{type}, type, {&kHeldSequence}, finish_mode, false, first_argument_facts};
}

Recipe choose_entropy(AggregateArguments arguments) {
  return AggregateRecipe{{arguments[0].type}, TypeId::kDouble, {&kHeldValues}, finish_entropy};
}

}  // namespace

void add_frequency_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back({.info = {.name = "mode",
                                .parameters = "x",
                                .doc = "The most frequent x. Of several, it is the first to arrive.",
                                .example = {"mode(x) FROM (VALUES (1), (7), (7)) t(x)", "7"}},
                       .accepts = "ANY",
                       .choose = choose_mode});
  functions.push_back({.info = {.name = "entropy",
                                .parameters = "x",
                                .doc = "The entropy of the frequencies of x, in bits. It is 0 for no rows.",
                                .example = {"entropy(x) FROM (VALUES ('a'), ('b')) t(x)", "1.0"}},
                       .accepts = "ANY",
                       .choose = choose_entropy,
                       .zero_if_empty = true});
}

}  // namespace tiercel
