// A Snappy decoder for padded buffers. A page of numbers is a long chain of elements of a few bytes each. Padding lets
// each be one copy of fixed width, where the library calls memmove().
#pragma once

#include <span>
#include <string_view>

namespace tiercel::parquet {

// Whether the input is well formed and fills the output exactly. Both have SIMD padding.
bool expand_snappy(std::string_view input, std::span<char> output);
// The same for a start of the input. Returns how many bytes of the output that is known to give.
std::size_t expand_snappy_prefix(std::string_view input, std::span<char> output);

}  // namespace tiercel::parquet
