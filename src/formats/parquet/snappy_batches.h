// The fast half of the Snappy decoder, for processors with AVX-512 VBMI2. Where an element starts depends on the one
// before it, and that chain is what limits a decoder. Byte permutes follow it 64 bytes at a time, and list the
// elements; a loop with no chain but the output's position then copies them.
#pragma once

#include <cstddef>
#include <span>

namespace tiercel::parquet {

inline constexpr std::ptrdiff_t kMinSnappyBatchBytes = 128;

bool can_expand_snappy_batches();

// Moves both positions on, up to a long literal, a far copy, or the input's last kMinSnappyBatchBytes. Returns false
// if the input is malformed. Both buffers have SIMD padding.
bool expand_snappy_batches(const char*& in, const char* in_end, char*& out, std::span<char> output);

}  // namespace tiercel::parquet
