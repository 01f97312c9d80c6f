#include "storage/disk/byte_codec.h"

#include <lz4.h>

#include <algorithm>

#include "common/error.h"
#include "storage/disk/symbol_encoder.h"

namespace tiercel {
namespace {

// These are part of the file format.
enum class Codec : std::uint8_t { kNone = 0, kLz4 = 1, kSymbols = 2 };
constexpr std::size_t kChunkBytes = std::size_t{1} << 18;
using ChunkSize = std::uint32_t;

// Less of a saving is not worth the time to expand.
constexpr double kMaxUsefulRatio = 0.9;

std::size_t compress_lz4(std::string_view bytes, std::byte* out, std::size_t capacity) {
  const int size = LZ4_compress_default(bytes.data(), reinterpret_cast<char*>(out), static_cast<int>(bytes.size()),
                                        static_cast<int>(capacity));
  TIERCEL_CHECK(size > 0);
  return static_cast<std::size_t>(size);
}

// Neither codec ever needs more.
std::size_t worst_size(std::size_t bytes) { return 2 * bytes + 16; }

double lz4_ratio(std::string_view bytes, DiskWriter& writer) {
  constexpr std::size_t kMinBytes = 32;
  constexpr std::size_t kSampleBytes = 32 * 1024;
  if (bytes.size() < kMinBytes) return 1;
  const std::size_t size = std::min(bytes.size(), kSampleBytes);
  const std::string_view sample = bytes.substr((bytes.size() - size) / 2, size);
  return static_cast<double>(compress_lz4(sample, writer.reserve(worst_size(size)), worst_size(size))) /
         static_cast<double>(size);
}

void write_codec(Codec codec, DiskWriter& writer) { writer.write_unsigned(static_cast<std::uint64_t>(codec)); }

// compress(chunk, out) returns the size that it wrote.
template <typename Compress>
void write_chunks(std::string_view bytes, double ratio, DiskWriter& writer, const Compress& compress) {
  writer.reserve(static_cast<std::size_t>(static_cast<double>(bytes.size()) * ratio * 1.1) +
                 worst_size(std::min(bytes.size(), kChunkBytes)));
  for (std::size_t first = 0; first < bytes.size(); first += kChunkBytes) {
    const std::string_view chunk = bytes.substr(first, kChunkBytes);
    std::byte* out = writer.reserve(sizeof(ChunkSize) + worst_size(chunk.size()));
    const auto size = static_cast<ChunkSize>(compress(chunk, out + sizeof(ChunkSize)));
    std::memcpy(out, &size, sizeof(size));
    writer.advance(sizeof(size) + size);
  }
}

// expand(compressed, chunk) returns whether it filled the chunk exactly.
template <typename Expand>
void read_chunks(RecordReader& reader, std::span<char> bytes, const Expand& expand) {
  for (std::size_t first = 0; first < bytes.size(); first += kChunkBytes) {
    ChunkSize size = 0;
    std::memcpy(&size, reader.read_raw(sizeof(size)).data(), sizeof(size));
    const std::span<char> chunk = bytes.subspan(first, std::min(kChunkBytes, bytes.size() - first));
    reader.expect(size <= worst_size(chunk.size()) && expand(reader.read_raw(size), chunk),
                  "compressed bytes do not expand to their size");
  }
}

void write_lz4_or_plain(std::string_view bytes, double ratio, DiskWriter& writer) {
  write_codec(ratio > kMaxUsefulRatio ? Codec::kNone : Codec::kLz4, writer);
  if (ratio > kMaxUsefulRatio) return writer.write_raw(bytes.data(), bytes.size());
  write_chunks(bytes, ratio, writer, [](std::string_view chunk, std::byte* out) {
    return compress_lz4(chunk, out, worst_size(chunk.size()));
  });
}

}  // namespace

void compress_bytes(std::span<const std::byte> bytes, DiskWriter& writer) {
  const std::string_view view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  write_lz4_or_plain(view, lz4_ratio(view, writer), writer);
}

void compress_text(std::string_view text, DiskWriter& writer) {
  // Learning the symbols takes a fraction of a millisecond, which little text does not repay.
  constexpr std::size_t kMinSymbolBytes = 16 * SymbolEncoder::kMinTextBytes;
  const double ratio = lz4_ratio(text, writer);
  if (text.size() < kMinSymbolBytes) return write_lz4_or_plain(text, ratio, writer);
  Arena arena(writer.memory());
  const SymbolEncoder encoder(text, arena);
  if (encoder.expected_ratio() > std::min(ratio, kMaxUsefulRatio)) return write_lz4_or_plain(text, ratio, writer);
  write_codec(Codec::kSymbols, writer);
  encoder.table().write(writer);
  write_chunks(text, encoder.expected_ratio(), writer, [&](std::string_view chunk, std::byte* out) {
    return encoder.encode(chunk, reinterpret_cast<std::uint8_t*>(out));
  });
}

void expand_bytes(RecordReader& reader, std::span<std::byte> bytes) {
  const std::span<char> text(reinterpret_cast<char*>(bytes.data()), bytes.size());
  const auto codec = static_cast<Codec>(reader.read_unsigned(static_cast<std::uint64_t>(Codec::kSymbols)));
  if (codec == Codec::kNone) {
    std::ranges::copy(reader.read_raw(text.size()), text.data());
  } else if (codec == Codec::kLz4) {
    read_chunks(reader, text, [](std::string_view compressed, std::span<char> chunk) {
      const auto size = static_cast<int>(chunk.size());
      return LZ4_decompress_safe(compressed.data(), chunk.data(), static_cast<int>(compressed.size()), size) == size;
    });
  } else {
    const SymbolTable table = SymbolTable::read(reader);
    read_chunks(reader, text,
                [&](std::string_view codes, std::span<char> chunk) { return table.decode(codes, chunk); });
  }
}

}  // namespace tiercel
