// Folds the keys that order an aggregate's rows into one value whose plain `<` is their order: a word if the facts show
// that they fit one, and otherwise a string of bytes.
#pragma once

#include <vector>

#include "functions/aggregate/accumulator.h"

namespace tiercel {

class OrderEncoder {
 public:
  explicit OrderEncoder(std::span<const AggregateArgument> keys);

  // kInt64 or kString.
  Lane lane() const { return lane_; }
  // Takes a vector for each key. The result is flat, has no NULLs and is not stable.
  Vector encode(const Vector* columns, std::size_t count, Arena& arena) const;

 private:
  Vector encode_words(const Vector* held, std::size_t count, Arena& arena) const;
  Vector encode_bytes(const Vector* held, std::size_t count, Arena& arena) const;

  std::vector<AggregateArgument> keys_;
  Lane lane_ = Lane::kInt64;
};

}  // namespace tiercel
