#include "formats/arrow/ipc/ipc_messages.h"

#include <algorithm>

namespace tiercel::ipc {
namespace {

constexpr std::size_t kMaxMetadataBytes = 1 << 30;
constexpr std::string_view kCutShort = "it is cut short, or is not Arrow IPC";

template <typename Root>
const Root* verified(const Buffer& bytes, std::size_t size) {
  flatbuffers::Verifier verifier(bytes.as<std::uint8_t>(), size);
  require(size >= 8 && verifier.VerifyBuffer<Root>(nullptr), "its metadata is malformed");
  return flatbuffers::GetRoot<Root>(bytes.data());
}

std::string read_text(const File& file, std::uint64_t offset, std::size_t size) {
  std::string text(std::min<std::uint64_t>(size, file.size_bytes() - offset), '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::int32_t take_int32(std::string_view& bytes) {
  std::int32_t value = 0;
  require(bytes.size() >= sizeof(value), kCutShort);
  std::memcpy(&value, bytes.data(), sizeof(value));
  bytes.remove_prefix(sizeof(value));
  return value;
}

}  // namespace

void throw_damaged(std::string_view problem) { throw Error(ErrorCode::kCorruptFile, "{}", problem); }

void rethrow_naming_file(const Error& error, const File& file, std::string_view place) {
  // To the import of arrays, what is malformed is an argument.
  const ErrorCode code = error.code() == ErrorCode::kInvalidArgument ? ErrorCode::kCorruptFile : error.code();
  if (code == ErrorCode::kIo || code == ErrorCode::kInterrupted || code == ErrorCode::kOutOfMemory) throw error;
  throw Error(code, "cannot read Arrow file \"{}\"{}: {}", file.path(), place, error.message()).hint(error.hint());
}

std::optional<Message> read_message(const File& file, std::uint64_t& offset, MemoryPool& memory) {
  require(offset < file.size_bytes(), kCutShort);
  const std::string head = read_text(file, offset, kUsualMetadataBytes);
  std::string_view rest = head;
  std::int32_t declared_size = take_int32(rest);
  // Arrow before 0.15 wrote no such marker.
  if (declared_size == kContinuation) declared_size = take_int32(rest);
  offset += head.size() - rest.size();
  if (declared_size == 0) return std::nullopt;
  const auto size = static_cast<std::size_t>(declared_size);
  require(size <= kMaxMetadataBytes && size <= file.size_bytes() - offset, kCutShort);

  Message message{memory.allocate(size)};
  const std::size_t known = rest.copy(message.bytes.as<char>(), size);
  if (known < size) file.read(offset + known, {message.bytes.data() + known, size - known});
  message.metadata = verified<wire::Message>(message.bytes, size);
  if (message.metadata->version() != wire::Version::V4 && message.metadata->version() != wire::Version::V5) {
    throw Error(ErrorCode::kUnsupported, "metadata version {} is not supported",
                static_cast<int>(message.metadata->version()) + 1);
  }
  message.body = {offset + size, static_cast<std::uint64_t>(message.metadata->body_length())};
  require(message.body.size_bytes <= file.size_bytes() - message.body.offset, "it is cut short");
  offset = message.body.end();
  return message;
}

std::optional<Footer> read_footer(const File& file, MemoryPool& memory) {
  constexpr std::size_t kTailBytes = sizeof(std::int32_t) + kFileMagic.size();
  const std::string head = read_text(file, 0, kFileMagic.size());
  if (head.starts_with("FEA1")) throw Error(ErrorCode::kUnsupported, "Feather version 1 is not supported");
  if (head != kFileMagic) return std::nullopt;
  require(file.size_bytes() >= kAlignment + kTailBytes, "it is cut short");
  const std::uint64_t end = file.size_bytes() - kTailBytes;
  const std::string tail = read_text(file, end, kTailBytes);
  std::string_view rest = tail;
  const auto size = static_cast<std::size_t>(take_int32(rest));
  require(rest == kFileMagic, "it is cut short: it has no footer");
  require(size <= kMaxMetadataBytes && size <= end, "its footer is larger than the file");
  Footer footer{memory.allocate(size)};
  file.read(end - size, {footer.bytes.data(), size});
  footer.metadata = verified<wire::Footer>(footer.bytes, size);
  return footer;
}

}  // namespace tiercel::ipc
