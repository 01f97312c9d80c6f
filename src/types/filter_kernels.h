// The inner loops of filters. Each takes a flat vector of any length, ignores its validity, and clears the bits of
// `mask` whose rows fail. The fewer bits are set on entry, the less of the vector is read.
#pragma once

#include "types/column_filter.h"

namespace tiercel {

// In these three, row i has the value frame + values[i]. That fits 64 bits unless the lane has 128, with no frame.
void keep_in_range(Vector values, std::int64_t frame, IntegerRange range, std::size_t row_count, std::uint64_t* mask);
void keep_in_bitmap(Vector values, std::int64_t frame, const KeyBitmap& bitmap, std::size_t row_count,
                    std::uint64_t* mask);
void keep_in_bloom(Vector values, std::int64_t frame, const KeyBloom& bloom, std::size_t row_count,
                   std::uint64_t* mask);

void keep_in_float_range(Vector values, FloatRange range, std::size_t row_count, std::uint64_t* mask);

// Keeps the n-th set bit of `mask` where bit n of `verdicts` is set. One word past the verdicts is readable.
void keep_by_rank(const std::uint64_t* verdicts, std::size_t row_count, std::uint64_t* mask);

// The general form, for a test that is not worth vectorizing.
template <typename Passes>
void keep_rows_if(std::size_t row_count, std::uint64_t* mask, Passes&& passes) {
  for (std::size_t word = 0; word < mask_words(row_count); ++word) {
    std::uint64_t kept = 0;
    for (std::uint64_t live = mask[word]; live != 0; live &= live - 1) {
      const auto bit = static_cast<std::size_t>(std::countr_zero(live));
      kept |= std::uint64_t{passes(word * 64 + bit)} << bit;
    }
    mask[word] = kept;
  }
}

inline void clear_mask(std::uint64_t* mask, std::size_t row_count) {
  std::memset(mask, 0, mask_words(row_count) * sizeof(*mask));
}

}  // namespace tiercel
