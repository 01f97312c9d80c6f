// Hashing and matching keys. Two values that SQL's IS NOT DISTINCT FROM calls equal have one hash, whatever their
// lane or form: -0.0 is 0.0, all NaNs are one, intervals go by length, and NULL has core::kNullHash.
#pragma once

#include "types/core/hash.h"
#include "types/vector.h"

namespace tiercel {

std::uint64_t hash_string(const StringRef& text);

// An integer's hash is core::hash_int128() of it. `hashes` needs SIMD padding.
void hash_vector(Vector vector, std::size_t row_count, std::uint64_t* hashes, Arena& arena);
// Folds a further key column into `hashes`, with core::combine_hashes().
void combine_hash_vector(Vector vector, std::size_t row_count, std::uint64_t* hashes, Arena& arena);

// Clears the bits of the rows that are NULL, and so equal no key.
void keep_valid_rows(const Vector& column, std::size_t row_count, std::uint64_t* mask);
// Clears bit i of `mask` where row i of `a` is distinct from row i of `b`. Both have one SQL type.
void keep_not_distinct(Vector a, Vector b, std::size_t row_count, std::uint64_t* mask, Arena& arena);

}  // namespace tiercel
