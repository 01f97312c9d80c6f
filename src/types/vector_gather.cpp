// Gathers are plain loads, which are as quick as the gather instructions and work for every width. Over a stretch of
// memory too wide to be in the first-level cache they are bound by misses, and prefetching keeps more of those in
// flight.
#include <algorithm>
#include <cstring>

#include "types/vector_arrays.h"

namespace tiercel {
namespace {

constexpr std::size_t kUnrolledRows = 8;
constexpr std::size_t kPrefetchRows = 128;
constexpr std::size_t kMaxCachedBytes = 32 * 1024;

// With kPrefetch, the indexes go on for kPrefetchRows past `count`.
template <std::size_t kWidth, bool kPrefetch, typename Index>
void gather_values(const std::byte* __restrict from, const Index* __restrict indexes, std::size_t count,
                   std::byte* __restrict to) {
  for (; count >= kUnrolledRows; count -= kUnrolledRows, indexes += kUnrolledRows, to += kUnrolledRows * kWidth) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kUnrolledRows; ++i) {
      if constexpr (kPrefetch) __builtin_prefetch(from + indexes[i + kPrefetchRows] * kWidth);
      std::memcpy(to + i * kWidth, from + indexes[i] * kWidth, kWidth);
      asm volatile("" ::: "memory");  // Keeps the stores scalar: assembling a vector from them is slower.
    }
  }
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * kWidth, from + indexes[i] * kWidth, kWidth);
}

// A guess from a few of the indexes.
template <typename Index>
bool is_spread_wide(const Index* indexes, std::size_t count, std::size_t width) {
  if (count < 2 * kUnrolledRows) return false;
  const auto [least, greatest] = std::minmax({indexes[0], indexes[count / 3], indexes[count / 2], indexes[count - 1]});
  return static_cast<std::size_t>(greatest - least) * width > kMaxCachedBytes;
}

template <std::size_t kWidth, typename Index>
void gather_in_width(const std::byte* from, const Index* indexes, std::size_t count, std::byte* to) {
  std::size_t done = 0;
  if (sizeof(Index) > 1 && is_spread_wide(indexes, count, kWidth)) {
    const std::size_t lead = std::min(count, kPrefetchRows);
    for (std::size_t i = 0; i < lead; ++i) __builtin_prefetch(from + indexes[i] * kWidth);
    done = count - lead;
    gather_values<kWidth, true>(from, indexes, done, to);
  }
  gather_values<kWidth, false>(from, indexes + done, count - done, to + done * kWidth);
}

template <typename Index>
void gather_by(const void* source, std::size_t width, const Index* indexes, std::size_t count, void* destination) {
  dispatch_width(width, [&](auto size) {
    gather_in_width<size()>(static_cast<const std::byte*>(source), indexes, count,
                            static_cast<std::byte*>(destination));
  });
}

}  // namespace

void gather_array(const void* source, std::size_t width, const RowIndex* rows, std::size_t count, void* destination) {
  gather_by(source, width, rows, count, destination);
}

void decode_array(const void* entries, std::size_t width, const void* codes, Lane code_lane, std::size_t count,
                  void* destination) {
  switch (code_lane) {
    case Lane::kInt8:
      return gather_by(entries, width, static_cast<const std::uint8_t*>(codes), count, destination);
    case Lane::kInt16:
      return gather_by(entries, width, static_cast<const std::uint16_t*>(codes), count, destination);
    default:
      return gather_by(entries, width, static_cast<const std::uint32_t*>(codes), count, destination);
  }
}

}  // namespace tiercel
