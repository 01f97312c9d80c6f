#include "formats/text_encoding.h"

#include <iconv.h>

#include "common/ascii.h"
#include "common/error.h"
#include "common/spool.h"
#include "formats/file_window.h"

namespace tiercel {
namespace {

constexpr std::size_t kChunkBytes = 1 << 20;

std::optional<std::string> encoding_by_mark(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) return "utf-8";
  if (start == std::string_view("\xff\xfe\0\0", 4)) return "utf-32le";
  if (start == std::string_view("\0\0\xfe\xff", 4)) return "utf-32be";
  if (start.starts_with("\xff\xfe")) return "utf-16le";
  if (start.starts_with("\xfe\xff")) return "utf-16be";
  return std::nullopt;
}

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

Converter open_converter(const std::string& encoding) {
  // After a slash, iconv takes flags that would let it drop text. It knows DuckDB's latin-1 as latin1.
  const bool is_name = !encoding.empty() && encoding.find('/') == std::string::npos;
  iconv_t converter = is_name ? iconv_open("UTF-8", encoding == "latin-1" ? "latin1" : encoding.c_str()) : nullptr;
  if (converter == nullptr || reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorCode::kUnsupported, "the encoding \"{}\" is not supported", encoding)
        .hint("`iconv --list` shows the names that are");
  }
  return {converter, iconv_close};
}

std::shared_ptr<const File> convert(FileWindow& window, const std::string& encoding, const SourceContext& context) {
  const File& file = window.file();
  const Converter converter = open_converter(encoding);
  TIERCEL_CHECK(context.spool != nullptr);
  SpoolWriter writer = context.spool->start(file.path());
  const Buffer output = context.memory.allocate(kChunkBytes);
  std::uint64_t done = 0;
  for (bool is_flushed = false; !is_flushed;) {
    context.check_interrupt();
    const std::string_view input = window.fetch(done, std::min(done + kChunkBytes / 4, file.size_bytes()));
    is_flushed = input.empty();
    char* from = is_flushed ? nullptr : const_cast<char*>(input.data());
    char* to = output.as<char>();
    std::size_t left = input.size();
    std::size_t room = output.size();
    // It also stops where a chunk ends within a character, and the next call goes on from there.
    iconv(converter.get(), &from, &left, &to, &room);
    writer.append({output.data(), output.size() - room});
    if (!is_flushed && left == input.size()) {
      const std::shared_ptr<const File> start = std::move(writer).finish(0);
      throw Error(ErrorCode::kCorruptFile, "file \"{}\", line {}: byte {} is not encoded in {}", file.path(),
                  line_number_at(*start, start->size_bytes()), done, encoding)
          .hint("give the file's encoding");
    }
    done += input.size() - left;
  }
  return std::move(writer).finish(file.version().modified_nanos);
}

}  // namespace

std::shared_ptr<const File> in_utf8(std::shared_ptr<const File> file, const std::optional<std::string>& encoding,
                                    const SourceContext& context) {
  FileWindow window(context.memory);
  window.attach(*file);
  const std::string_view start = window.fetch(0, std::min<std::uint64_t>(4, file->size_bytes()));
  const std::string name = encoding_by_mark(start).value_or(ascii_lower(encoding.value_or("utf-8")));
  return name == "utf-8" || name == "utf8" ? std::move(file) : convert(window, name, context);
}

std::uint64_t line_number_at(const File& file, std::uint64_t offset) {
  std::vector<char> bytes;
  std::uint64_t line = 1;
  char previous = 0;
  for (std::uint64_t done = 0; done < offset; done += bytes.size()) {
    bytes.resize(std::min<std::uint64_t>(offset - done, 64 << 10));
    file.read(done, std::as_writable_bytes(std::span(bytes)));
    for (const char byte : bytes) {
      if (byte == '\r' || (byte == '\n' && previous != '\r')) ++line;
      previous = byte;
    }
  }
  return line;
}

}  // namespace tiercel
