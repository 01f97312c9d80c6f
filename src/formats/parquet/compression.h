// The codecs of Parquet's pages.
#pragma once

#include <optional>
#include <string_view>

#include "common/memory_pool.h"
#include "formats/parquet/metadata.h"

namespace tiercel::parquet {

inline std::string_view bytes_of(const Buffer& buffer) { return {buffer.as<char>(), buffer.size()}; }

// Throws kCorruptFile unless `input`, which has SIMD padding, expands to exactly `size` bytes. A size that the codec
// cannot reach from so few bytes is refused before it is allocated.
Buffer decompress(Codec codec, std::string_view input, std::size_t size, MemoryPool& memory);

// The same for a start of Snappy's bytes. Only `filled_bytes` of the result are then set.
Buffer decompress_snappy_prefix(std::string_view input, std::size_t size, std::size_t& filled_bytes,
                                MemoryPool& memory);

// Without a level, the codec's usual one. Returns the compressed bytes, which are in `output` or are the input.
std::string_view compress_page(Codec codec, std::optional<int> level, std::string_view input, Buffer& output,
                               MemoryPool& memory);

std::uint32_t page_checksum(std::string_view bytes);

}  // namespace tiercel::parquet
