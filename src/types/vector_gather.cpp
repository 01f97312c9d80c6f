// Gathers are plain loads. They match the gather instructions where those are quick, work for every width, and depend
// on nothing but their index, so the processor keeps many cache misses in flight.
#include <cstring>

#include "types/vector_arrays.h"

namespace tiercel {
namespace {

template <typename Index>
void gather_by(const void* source, std::size_t width, const Index* indexes, std::size_t count, void* destination) {
  dispatch_width(width, [=](auto size) {
    const auto* from = static_cast<const std::byte*>(source);
    auto* to = static_cast<std::byte*>(destination);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * size, from + indexes[i] * size, size);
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
