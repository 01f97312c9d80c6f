#include "formats/parquet/compression.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <limits>
#include <span>

#include "common/error.h"
#include "common/interruption.h"
#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/snappy_kernels.h"

namespace tiercel::parquet {
namespace {

// Each of these tells whether the input was well formed and filled the output exactly. Both are below 2 GiB.
using Output = std::span<char>;

bool copy_bytes(std::string_view input, Output output) {
  return input.size() == output.size() && input.copy(output.data(), output.size()) == output.size();
}

// A page may hold several gzip members, one after another.
bool expand_gzip(std::string_view input, Output output) {
  constexpr int kGzipOrZlibHeader = 32;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(input.data()),
                  .avail_in = static_cast<uInt>(input.size()),
                  .next_out = reinterpret_cast<Bytef*>(output.data()),
                  .avail_out = static_cast<uInt>(output.size())};
  if (inflateInit2(&stream, MAX_WBITS + kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  int status = inflate(&stream, Z_FINISH);
  while (status == Z_STREAM_END && stream.avail_out != 0 && inflateReset(&stream) == Z_OK) {
    status = inflate(&stream, Z_FINISH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.avail_out == 0;
}

bool expand_brotli(std::string_view input, Output output) {
  std::size_t size = output.size();
  return BrotliDecoderDecompress(input.size(), reinterpret_cast<const std::uint8_t*>(input.data()), &size,
                                 reinterpret_cast<std::uint8_t*>(output.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
         size == output.size();
}

bool expand_zstd(std::string_view input, Output output) {
  return ZSTD_decompress(output.data(), output.size(), input.data(), input.size()) == output.size();
}

bool expand_lz4(std::string_view input, Output output) {
  const auto size = static_cast<int>(output.size());
  return LZ4_decompress_safe(input.data(), output.data(), static_cast<int>(input.size()), size) == size;
}

// Hadoop puts the two sizes before each block.
bool expand_hadoop_lz4(std::string_view input, Output output) {
  while (input.size() >= 8) {
    const std::size_t size = __builtin_bswap32(load<std::uint32_t>(input.data()));
    const std::size_t compressed_size = __builtin_bswap32(load<std::uint32_t>(input.data() + 4));
    input.remove_prefix(8);
    if (size > output.size() || compressed_size > input.size()) return false;
    if (!expand_lz4(input.substr(0, compressed_size), output.first(size))) return false;
    input.remove_prefix(compressed_size);
    output = output.subspan(size);
  }
  return input.empty() && output.empty();
}

// Writers have meant both by this codec.
bool expand_legacy_lz4(std::string_view input, Output output) {
  return expand_hadoop_lz4(input, output) || expand_lz4(input, output);
}

struct Expander {
  bool (*expand)(std::string_view input, Output output);
  std::size_t max_ratio;
};

Expander expander_for(Codec codec) {
  switch (codec) {
    case Codec::kNone:
      return {copy_bytes, 1};
    case Codec::kSnappy:
      return {expand_snappy, 22};
    case Codec::kGzip:
      return {expand_gzip, 1032};
    case Codec::kBrotli:
      return {expand_brotli, std::size_t{1} << 22};
    case Codec::kLegacyLz4:
      return {expand_legacy_lz4, 255};
    case Codec::kZstd:
      return {expand_zstd, 32'768};
    case Codec::kLz4:
      return {expand_lz4, 255};
    case Codec::kLzo:
      throw Error(ErrorCode::kUnsupported, "LZO compression is not supported");
  }
  throw Error(ErrorCode::kUnsupported, "compression codec {} is not supported", static_cast<int>(codec));
}

// Each of these returns the size of its result, or 0 if it failed. The output is large enough.
std::size_t shrink_snappy(std::string_view input, Output output) {
  std::size_t size = 0;
  snappy::RawCompress(input.data(), input.size(), output.data(), &size);
  return size;
}

std::size_t shrink_gzip(std::string_view input, Output output, int level) {
  constexpr int kGzipHeader = 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(input.data()),
                  .avail_in = static_cast<uInt>(input.size()),
                  .next_out = reinterpret_cast<Bytef*>(output.data()),
                  .avail_out = static_cast<uInt>(output.size())};
  if (deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + kGzipHeader, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    return 0;
  }
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return status == Z_STREAM_END ? stream.total_out : 0;
}

std::size_t shrink_brotli(std::string_view input, Output output, int level) {
  std::size_t size = output.size();
  const bool done = BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, input.size(),
                                          reinterpret_cast<const std::uint8_t*>(input.data()), &size,
                                          reinterpret_cast<std::uint8_t*>(output.data())) == BROTLI_TRUE;
  return done ? size : 0;
}

std::size_t shrink_zstd(std::string_view input, Output output, int level) {
  const std::size_t size = ZSTD_compress(output.data(), output.size(), input.data(), input.size(), level);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

std::size_t shrink_lz4(std::string_view input, Output output) {
  const auto room = static_cast<int>(std::min<std::size_t>(output.size(), std::numeric_limits<int>::max()));
  return static_cast<std::size_t>(
      LZ4_compress_default(input.data(), output.data(), static_cast<int>(input.size()), room));
}

std::size_t shrink(Codec codec, std::optional<int> level, std::string_view input, Output output) {
  constexpr int kUsualBrotliLevel = 5;  // Its own default is a hundred times slower.
  throw_if_interrupted();
  switch (codec) {
    case Codec::kSnappy:
      return shrink_snappy(input, output);
    case Codec::kGzip:
      return shrink_gzip(input, output, level.value_or(Z_DEFAULT_COMPRESSION));
    case Codec::kBrotli:
      return shrink_brotli(input, output, level.value_or(kUsualBrotliLevel));
    case Codec::kZstd:
      return shrink_zstd(input, output, level.value_or(ZSTD_CLEVEL_DEFAULT));
    default:
      TIERCEL_CHECK(codec == Codec::kLz4);
      return shrink_lz4(input, output);
  }
}

}  // namespace

Buffer decompress(Codec codec, std::string_view input, std::size_t size, MemoryPool& memory) {
  const Expander expander = expander_for(codec);
  require(size <= input.size() * expander.max_ratio, "a page declares more bytes than it can hold");
  Buffer output = memory.allocate(size);
  require(size == 0 || expander.expand(input, {output.as<char>(), size}), "a page does not decompress");
  return output;
}

Buffer decompress_snappy_prefix(std::string_view input, std::size_t size, std::size_t& filled_bytes,
                                MemoryPool& memory) {
  require(size <= input.size() * expander_for(Codec::kSnappy).max_ratio, "a page declares more bytes than it can hold");
  Buffer output = memory.allocate(size);
  filled_bytes = expand_snappy_prefix(input, {output.as<char>(), size});
  return output;
}

std::string_view compress_page(Codec codec, std::optional<int> level, std::string_view input, Buffer& output,
                               MemoryPool& memory) {
  if (codec == Codec::kNone) return input;
  // Snappy's bound is the loosest, but for the others' headers.
  const std::size_t room = snappy::MaxCompressedLength(input.size()) + 256;
  if (output.size() < room) output = memory.allocate(room);
  const std::size_t size = shrink(codec, level, input, {output.as<char>(), room});
  if (size == 0) throw Error(ErrorCode::kOutOfMemory, "could not compress a Parquet page");
  return {output.as<char>(), size};
}

std::uint32_t page_checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace tiercel::parquet
