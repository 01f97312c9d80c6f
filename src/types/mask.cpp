#include <algorithm>

#include "types/mask_bits.h"

namespace tiercel {
namespace {

// The `count` bits from `first` on, in the lowest bits of a word whose others are unspecified.
std::uint64_t load_bits(const std::uint64_t* words, std::size_t first, std::size_t count) {
  if (words == nullptr) return ~std::uint64_t{0};
  const std::size_t shift = first % 64;
  const std::uint64_t bits = words[first / 64] >> shift;
  return shift + count > 64 ? bits | words[first / 64 + 1] << (64 - shift) : bits;
}

}  // namespace

constinit const std::array<std::array<std::uint8_t, 8>, 256> kSetBitPositions = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    std::size_t count = 0;
    for (unsigned bits = byte; bits != 0; bits &= bits - 1) {
      table[byte][count++] = static_cast<std::uint8_t>(std::countr_zero(bits));
    }
  }
  return table;
}();

void fill_mask(std::uint64_t* mask, std::size_t row_count) {
  std::fill_n(mask, row_count / 64, ~std::uint64_t{0});
  if (row_count % 64 != 0) mask[row_count / 64] = low_bits(row_count % 64);
}

void copy_bits(const std::uint64_t* source, std::size_t source_bit, std::size_t count, std::uint64_t* destination,
               std::size_t destination_bit) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t shift = (destination_bit + done) % 64;
    const std::size_t step = std::min(64 - shift, count - done);
    const std::uint64_t field = low_bits(step) << shift;
    std::uint64_t& word = destination[(destination_bit + done) / 64];
    word = (word & ~field) | (load_bits(source, source_bit + done, step) << shift & field);
    done += step;
  }
}

}  // namespace tiercel
