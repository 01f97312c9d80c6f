#include "formats/files/text_compression.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "common/ascii.h"
#include "common/error.h"
#include "common/spool.h"
#include "formats/option_values.h"

namespace tiercel {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

using Bytes = std::span<std::byte>;

std::uint8_t* octets(const void* bytes) { return static_cast<std::uint8_t*>(const_cast<void*>(bytes)); }

class Decompressor {
 public:
  enum class Outcome : std::uint8_t { kInMember, kMemberEnded, kDamaged };

  virtual ~Decompressor() = default;
  // Takes from the front of both, until either is used up or a member ends.
  virtual Outcome advance(Bytes& input, Bytes& output) = 0;
};

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() { start_member(); }

  Outcome advance(Bytes& input, Bytes& output) override {
    state_.next_in = octets(input.data());
    state_.avail_in = static_cast<std::uint32_t>(input.size());
    state_.next_out = octets(output.data());
    state_.avail_out = static_cast<std::uint32_t>(output.size());
    const int status = isal_inflate(&state_);
    input = input.last(state_.avail_in);
    output = output.last(state_.avail_out);
    if (status != ISAL_DECOMP_OK) return Outcome::kDamaged;
    if (state_.block_state != ISAL_BLOCK_FINISH) return Outcome::kInMember;
    start_member();
    return Outcome::kMemberEnded;
  }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  inflate_state state_;
};

class ZstdDecompressor final : public Decompressor {
 public:
  Outcome advance(Bytes& input, Bytes& output) override {
    if (state_ == nullptr) throw std::bad_alloc();
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    input = input.subspan(from.pos);
    output = output.subspan(to.pos);
    return ZSTD_isError(status) ? Outcome::kDamaged : status == 0 ? Outcome::kMemberEnded : Outcome::kInMember;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

// A file's decompressed bytes, in order.
class DecompressedStream {
 public:
  DecompressedStream(const File& file, TextCompression compression, const SourceContext& context)
      : file_(file),
        context_(context),
        name_(compression == TextCompression::kGzip ? "gzip" : "zstd"),
        // A remote read costs a round trip.
        block_(context.memory.allocate(std::clamp<std::uint64_t>(file.size_bytes(), kLookaheadBytes * 2,
                                                                 kBlockBytes * (file.is_remote() ? 16 : 1)))) {
    if (compression == TextCompression::kGzip) {
      decompressor_ = std::make_unique<GzipDecompressor>();
    } else {
      decompressor_ = std::make_unique<ZstdDecompressor>();
    }
  }

  // Returns the part that it filled, which is short only at the end.
  Bytes read(Bytes output) {
    Bytes room = output;
    while (!room.empty()) {
      refill();
      if (!is_in_member_ && input_.empty()) break;
      if (!is_in_member_ && has_read_member_ && input_[0] == std::byte{0}) {  // Padding, which gzip allows.
        input_ = input_.subspan(1);
        continue;
      }
      has_read_member_ = true;
      const std::size_t earlier_bytes = input_.size() + room.size();
      const Decompressor::Outcome outcome = decompressor_->advance(input_, room);
      if (outcome == Decompressor::Outcome::kDamaged) fail("is damaged or of another kind");
      is_in_member_ = outcome == Decompressor::Outcome::kInMember;
      if (is_in_member_ && input_.size() + room.size() == earlier_bytes) fail("is cut short");
    }
    return output.first(output.size() - room.size());
  }

 private:
  // So that a member's header comes whole: ISA-L forgets its flags between two calls.
  static constexpr std::size_t kLookaheadBytes = std::size_t{128} << 10;

  void refill() {
    if (input_.size() >= kLookaheadBytes || offset_ == file_.size_bytes()) return;
    context_.check_interrupt();
    if (!input_.empty()) std::memmove(block_.data(), input_.data(), input_.size());
    const std::size_t count = std::min<std::uint64_t>(block_.size() - input_.size(), file_.size_bytes() - offset_);
    file_.read(offset_, {block_.data() + input_.size(), count});
    offset_ += count;
    input_ = {block_.data(), input_.size() + count};
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(ErrorCode::kCorruptFile, "the {} data of \"{}\" {}, near byte {}", name_, file_.path(), problem,
                offset_ - input_.size())
        .hint("if the file is not compressed in that way, say so with the option compression");
  }

  const File& file_;
  const SourceContext& context_;
  std::string_view name_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer block_;
  Bytes input_;
  std::uint64_t offset_ = 0;
  bool is_in_member_ = false;
  bool has_read_member_ = false;
};

void append_gzip(std::string_view text, PieceBytes& member, MemoryPool& memory) {
  const Buffer tables = memory.allocate(ISAL_DEF_LVL2_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 2;
  stream->level_buf = octets(tables.data());
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->gzip_flag = IGZIP_GZIP;
  while (stream->internal_state.state != ZSTATE_END) {
    if (stream->avail_in == 0) {
      stream->next_in = octets(text.data());
      stream->avail_in = static_cast<std::uint32_t>(std::min(text.size(), 1024 * kBlockBytes));
      text.remove_prefix(stream->avail_in);
      stream->end_of_stream = text.empty();
    }
    stream->avail_out = stream->avail_in / 2 + 1024;
    stream->next_out = octets(member.room(stream->avail_out));
    TIERCEL_CHECK(isal_deflate(stream.get()) == COMP_OK);
    member.end_at(reinterpret_cast<char*>(stream->next_out));
  }
}

void append_zstd(std::string_view text, PieceBytes& member) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (state == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t most_bytes = ZSTD_compressBound(text.size());
  char* const start = member.room(most_bytes);
  const std::size_t size = ZSTD_compress2(state.get(), start, most_bytes, text.data(), text.size());
  if (ZSTD_isError(size)) throw std::bad_alloc();
  member.end_at(start + size);
}

}  // namespace

std::optional<TextCompression> compression_option(const NamedArgument& option) {
  const std::string name = ascii_lower(option_text(option));
  if (name == "auto" || name == "auto_detect" || name == "infer") return std::nullopt;
  if (name == "none" || name == "uncompressed" || name.empty()) return TextCompression::kNone;
  if (name == "gzip") return TextCompression::kGzip;
  if (name == "zstd") return TextCompression::kZstd;
  throw_bad_option(option, "'auto', 'none', 'gzip' or 'zstd'");
}

TextCompression compression_by_extension(std::string_view path) {
  const std::string name = ascii_lower(shown_path(path));
  if (name.ends_with(".gz")) return TextCompression::kGzip;
  return name.ends_with(".zst") ? TextCompression::kZstd : TextCompression::kNone;
}

std::string_view suffix_of(TextCompression compression) {
  return compression == TextCompression::kGzip ? ".gz" : compression == TextCompression::kZstd ? ".zst" : "";
}

std::shared_ptr<const File> decompress(const File& file, TextCompression compression, const SourceContext& context) {
  TIERCEL_CHECK(context.spool != nullptr);
  DecompressedStream stream(file, compression, context);
  SpoolWriter writer = context.spool->start(file.path());
  const Buffer block = context.memory.allocate(kBlockBytes);
  for (Bytes text; !(text = stream.read({block.data(), block.size()})).empty();) {
    context.check_interrupt();
    writer.append(text);
  }
  return std::move(writer).finish(file.version().modified_nanos);
}

PieceBytes compress(std::string_view text, TextCompression compression, MemoryPool& memory) {
  PieceBytes member(memory);
  if (compression == TextCompression::kGzip) {
    append_gzip(text, member, memory);
  } else {
    append_zstd(text, member);
  }
  return member;
}

}  // namespace tiercel
