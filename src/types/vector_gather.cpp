// Gathers are plain loads. They match the gather instructions where those are quick, work for every width, and depend
// on nothing but their index, so the processor keeps many cache misses in flight.
#include <cstring>

#include "types/vector_arrays.h"

namespace tiercel {
namespace {

template <std::size_t kWidth, typename Index>
void gather_values(const std::byte* __restrict from, const Index* __restrict indexes, std::size_t count,
                   std::byte* __restrict to) {
  constexpr std::size_t kUnrolledRows = 8;
  for (; count >= kUnrolledRows; count -= kUnrolledRows, indexes += kUnrolledRows, to += kUnrolledRows * kWidth) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kUnrolledRows; ++i) {
      std::memcpy(to + i * kWidth, from + indexes[i] * kWidth, kWidth);
      asm volatile("" ::: "memory");  // Keeps the stores scalar: assembling a vector from them is slower.
    }
  }
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * kWidth, from + indexes[i] * kWidth, kWidth);
}

template <typename Index>
void gather_by(const void* source, std::size_t width, const Index* indexes, std::size_t count, void* destination) {
  dispatch_width(width, [&](auto size) {
    gather_values<size()>(static_cast<const std::byte*>(source), indexes, count, static_cast<std::byte*>(destination));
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
