// Finds the values at a rank of an unsorted group in linear time.
#pragma once

#include <algorithm>

#include "functions/aggregate/held_rows.h"

namespace tiercel {

template <typename T>
struct Neighbours {
  T at_rank;
  T next;  // The same, if that is the last.
};

// Ranks count from 0. These two overwrite the values.
Neighbours<std::int64_t> select_rank(std::int64_t* values, std::size_t count, std::size_t rank, Arena& scratch);

template <typename T>
Neighbours<T> select_rank(T* values, std::size_t count, std::size_t rank, Arena& /*scratch*/) {
  const auto less = [](const T& a, const T& b) { return order_key(a) < order_key(b); };
  std::nth_element(values, values + rank, values + count, less);
  return {values[rank], rank + 1 == count ? values[rank] : *std::min_element(values + rank + 1, values + count, less)};
}

// For a group of words with no keys. It reads a large group in place, on all threads.
Neighbours<std::int64_t> select_word(const HeldGroup& group, std::size_t rank);

template <typename T>
Neighbours<T> select_rank(const HeldGroup& group, std::size_t rank) {
  if constexpr (std::is_same_v<T, std::int64_t>) {
    return select_word(group, rank);
  } else {
    return select_rank(group.values<T>(), group.count(), rank, group.scratch());
  }
}

}  // namespace tiercel
