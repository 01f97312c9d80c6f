#include "formats/arrow/ipc/ipc_compression.h"

#include <lz4frame.h>
#include <zstd.h>

namespace tiercel::ipc {
namespace {

constexpr std::uint64_t kMaxLz4Ratio = 256;
constexpr std::uint64_t kMaxZstdRatio = 32'768;
constexpr int kZstdLevel = 1;

bool expand_lz4(std::string_view input, std::span<std::byte> output) {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(created,
                                                                                     LZ4F_freeDecompressionContext);
  const LZ4F_decompressOptions_t options{.stableDst = 1};
  for (;;) {
    std::size_t read = input.size();
    std::size_t written = output.size();
    const std::size_t wanted = LZ4F_decompress(created, output.data(), &written, input.data(), &read, &options);
    if (LZ4F_isError(wanted) != 0 || read + written == 0) return false;
    input.remove_prefix(read);
    output = output.subspan(written);
    if (wanted == 0 && output.empty()) return true;
  }
}

}  // namespace

Buffer decompress(wire::Codec codec, std::string_view frames, std::uint64_t size, MemoryPool& memory) {
  const bool is_zstd = codec == wire::Codec::Zstd;
  require(size / (is_zstd ? kMaxZstdRatio : kMaxLz4Ratio) <= frames.size(),
          "a buffer declares more bytes than it can hold");
  Buffer output = memory.allocate(size);
  if (size == 0) return output;
  require(is_zstd ? ZSTD_decompress(output.data(), size, frames.data(), frames.size()) == size
                  : expand_lz4(frames, {output.data(), size}),
          "a buffer does not decompress");
  return output;
}

void append_compressed(wire::Codec codec, std::string_view bytes, PieceBytes& out) {
  const bool is_zstd = codec == wire::Codec::Zstd;
  const std::size_t room = is_zstd ? ZSTD_compressBound(bytes.size()) : LZ4F_compressFrameBound(bytes.size(), nullptr);
  auto declared_size = static_cast<std::int64_t>(bytes.size());
  char* frame = out.room(sizeof(declared_size) + room) + sizeof(declared_size);
  std::size_t size = is_zstd ? ZSTD_compress(frame, room, bytes.data(), bytes.size(), kZstdLevel)
                             : LZ4F_compressFrame(frame, room, bytes.data(), bytes.size(), nullptr);
  // Both libraries report a failure as a huge size.
  if (size >= bytes.size()) {
    declared_size = kNotCompressed;
    size = bytes.copy(frame, bytes.size());
  }
  std::memcpy(frame - sizeof(declared_size), &declared_size, sizeof(declared_size));
  out.end_at(frame + size);
}

}  // namespace tiercel::ipc
