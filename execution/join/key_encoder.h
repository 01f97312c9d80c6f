// Turns the keys of a row into one word of up to 64 bits, so that an index deals only with integers.
//
// One integer key is its own word. Several are packed by the ranges that the build side was seen to have, with a value
// of its own for a NULL that may match. Any other keys are hashed, and then equal words need their keys compared.
#pragma once

#include <span>

#include "execution/join/key_column.h"

namespace tiercel {

struct BuildKey {
  Vector values;
  bool nulls_equal = false;
};

class KeyEncoder {
 public:
  // There is at least one key and one row. A key has NULLs only if they are equal to each other.
  KeyEncoder(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context);

  // Whether equal words mean equal keys.
  bool is_exact() const { return method_ != Method::kHash; }
  // Whether the words are the values of the only key.
  bool is_identity() const { return method_ == Method::kIdentity; }
  const KeyColumn& build_words() const { return build_words_; }

  // The flat words of a probe batch. It clears the bits of rows that cannot match, whose words are arbitrary.
  Vector encode(std::span<const Vector> keys, std::size_t row_count, std::uint64_t* mask, Arena& arena) const;

 private:
  enum class Method : std::uint8_t { kIdentity, kPack, kHash };
  struct Key {
    bool nulls_equal = false;
    IntegerRange range;
    std::uint64_t weight = 0;  // The product of the numbers of values that the later keys can take.
  };

  bool plan_packing(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context);
  void encode_build_side(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context);
  void pack(const Key& key, Vector values, std::size_t row_count, std::uint64_t* words, Arena& arena) const;
  void compute_words(std::span<const Vector> keys, std::size_t row_count, std::uint64_t* words, Arena& arena) const;

  Method method_ = Method::kHash;
  std::vector<Key> keys_;
  Buffer word_memory_;
  KeyColumn build_words_;
};

// Clears the bits of rows in which `values`, of any form, is NULL.
void drop_nulls(const Vector& values, std::size_t row_count, std::uint64_t* mask);

}  // namespace tiercel
