// The SIMD loops over packed group keys. Outputs need SIMD padding.
#pragma once

#include "types/vector.h"

namespace tiercel {

// Puts values[i] - base at bit `shift` of words[i], keeping the other bits unless `overwrite`. The values are flat, in
// any integer lane, and their validity is ignored. The words are in kInt32 or kInt64.
void pack_bits(Vector values, std::size_t count, std::uint64_t base, unsigned shift, bool overwrite, Lane word_lane,
               void* words);
// values[i] = (words[i] >> shift & mask) + base, in `lane`.
void unpack_bits(const std::int64_t* words, std::size_t count, unsigned shift, std::uint64_t mask, Int128 base,
                 Lane lane, void* values);

// Hashes a further word of each key into `hashes`, or the first if `overwrite`.
void hash_key_words(const std::int64_t* words, std::size_t count, bool overwrite, std::uint64_t* hashes);

// slots[i] = hashes[i] & slot_mask.
void hashes_to_slots(const std::uint64_t* hashes, std::size_t count, RowIndex slot_mask, RowIndex* slots);

// Sets the bit of each row that is the last of a run of equal words. Returns whether the words never descend.
bool mark_run_ends(const std::int64_t* words, std::size_t count, std::uint64_t* mask);

// Sets the bit of each value that is not zero. The values are flat, in any integer lane.
void mark_nonzero(Vector values, std::size_t count, std::uint64_t* mask, Arena& scratch);

}  // namespace tiercel
