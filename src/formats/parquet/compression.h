// The codecs of Parquet's pages.
#pragma once

#include <string_view>

#include "common/memory_pool.h"
#include "formats/parquet/metadata.h"

namespace tiercel::parquet {

// Throws kCorruptFile unless `input`, which has SIMD padding, expands to exactly `size` bytes. A size that the codec
// cannot reach from so few bytes is refused before it is allocated.
Buffer decompress(Codec codec, std::string_view input, std::size_t size, MemoryPool& memory);

std::uint32_t page_checksum(std::string_view bytes);

}  // namespace tiercel::parquet
