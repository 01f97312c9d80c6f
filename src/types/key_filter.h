// Sets of keys that a join sends ahead to scans. Both are views; the words belong to whoever built them.
#pragma once

#include <cstdint>

#include "types/type.h"

namespace tiercel {

// Exact: bit (key - range.min) is set for each key. The range spans fewer than 2^32 values.
struct KeyBitmap {
  IntegerRange range;
  const std::uint64_t* words = nullptr;
};

// A Bloom filter over hash_vector()'s hashes that keeps all of a key's bits in one word, so a test is one load.
struct KeyBloom {
  const std::uint64_t* words = nullptr;
  unsigned shift = 63;  // There are 2^(64 - shift) words.
  IntegerRange range;   // Of the keys, if they are integral.

  std::size_t word_of(std::uint64_t hash) const { return hash >> shift; }
  static constexpr std::uint64_t bits_of(std::uint64_t hash) {
    constexpr std::uint64_t kOne = 1;
    return kOne << (hash & 63) | kOne << (hash >> 6 & 63) | kOne << (hash >> 12 & 63) | kOne << (hash >> 18 & 63);
  }
  bool may_contain(std::uint64_t hash) const { return (bits_of(hash) & ~words[word_of(hash)]) == 0; }
};

}  // namespace tiercel
