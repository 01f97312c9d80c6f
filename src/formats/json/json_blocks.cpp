#include "formats/json/json_blocks.h"

#include <algorithm>

#include "formats/text_encoding.h"

namespace tiercel::json {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kHeadBytes = 256 << 10;
constexpr std::size_t kUsualRecordBytes = 4096;

bool is_one_of(char c, std::string_view choices) { return choices.find(c) != kNone; }

// These return the position of the byte before a gap, or of the comma in it, at or after `from`.
std::size_t find_line_gap(std::string_view text, std::size_t from, bool takes_any_line_break) {
  for (std::size_t feed = text.find('\n', text.find_first_not_of(kWhiteSpace, from)); feed != kNone;) {
    const std::size_t next = text.find_first_not_of(kWhiteSpace, feed);
    if (next == kNone) break;
    const std::size_t last = text.find_last_not_of(kWhiteSpace, feed);
    if (takes_any_line_break || (!is_one_of(text[last], "[{,:") && !is_one_of(text[next], "]},:"))) return last;
    feed = text.find('\n', next);
  }
  return kNone;
}

std::size_t find_nested_gap(std::string_view text, std::size_t from, Nesting nesting, Framing framing) {
  for (std::size_t i = from; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' && !nesting.is_escaped) nesting.in_string = !nesting.in_string;
    nesting.is_escaped = c == '\\' && !nesting.is_escaped;
    if (nesting.in_string) continue;
    const bool closes = (c | 0x20) == '}';
    nesting.depth += (Tokens::opens(c) ? 1 : 0) - (closes ? 1 : 0);
    if (framing == Framing::kArray ? c == ',' && nesting.depth == 1 : (closes || c == '\n') && nesting.depth == 0)
      return i;
  }
  return kNone;
}

// For a file that may have bad lines anywhere.
bool has_mostly_whole_lines(std::string_view head) {
  std::ptrdiff_t balance = 0;
  for (std::size_t begin = head.find_first_not_of(kWhiteSpace); begin != kNone;) {
    const std::size_t feed = head.find('\n', begin);
    balance += head[begin] == '{' && head[head.find_last_not_of(kWhiteSpace, feed)] == '}' ? 1 : 0;
    // Only a value that spans lines has one that ends so.
    balance -= is_one_of(head[head.find_last_not_of(kWhiteSpace, feed)], "[{,") ? 1 : 0;
    begin = head.find_first_not_of(kWhiteSpace, feed);
  }
  return balance > 0;
}

Framing detect_framing(std::string_view head, bool ignores_errors) {
  if (ignores_errors && has_mostly_whole_lines(head)) return Framing::kLines;
  const std::size_t first = head.find_first_not_of(kWhiteSpace);
  if (first != kNone && head[first] == '[') {
    const std::size_t end = find_nested_gap(head, first, {}, Framing::kSequence);
    const std::size_t next = end == kNone ? kNone : head.find_first_not_of(kWhiteSpace, end + 1);
    if (next == kNone || head[next] != '[') return Framing::kArray;
  }
  return !ignores_errors && find_line_gap(head, 0, false) != kNone ? Framing::kLines : Framing::kSequence;
}

}  // namespace

Error Document::locate(const Error& error, std::uint64_t offset) const {
  constexpr std::size_t kShownBytes = 60;
  FileWindow window(context.memory);
  window.attach(*file);
  // Counting would fetch a remote file anew.
  const std::string line = file->is_remote() ? "" : fmt::format("line {}, ", line_number_at(*file, offset));
  const std::uint64_t first = offset - std::min<std::uint64_t>(offset - begin, kShownBytes);
  std::string_view text = window.fetch(first, std::min(file->size_bytes(), offset + 2 * kShownBytes));
  const std::size_t feed = text.substr(0, offset - first).rfind('\n');
  text.remove_prefix(feed == kNone ? 0 : feed + 1);
  return Error(error.code(), "in JSON file \"{}\", at {}byte {}: {}\n  {}{}", file->path(), line, offset,
               error.message(), feed == kNone && first != begin ? "..." : "",
               excerpt(text.substr(0, text.find_first_of("\r\n")), 2 * kShownBytes))
      .hint(error.hint());
}

Document open_document(const FileRequest& request) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  Document document{in_utf8(request.file, std::nullopt, request.context), request.context, parse_options(request)};
  FileWindow window(request.context.memory);
  window.attach(*document.file);
  const std::string_view head = window.fetch(0, std::min<std::uint64_t>(document.file->size_bytes(), kHeadBytes));
  document.begin = head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const Options& options = document.options;
  document.framing =
      options.framing ? *options.framing : detect_framing(head.substr(document.begin), options.ignores_errors);
  return document;
}

std::string_view BlockCutter::fetch(std::size_t block, std::size_t extra_bytes, FileWindow& window) const {
  const std::uint64_t begin = document_.begin + block * block_bytes_;
  return window.fetch(begin, std::min(begin + block_bytes_ + extra_bytes, document_.file->size_bytes()));
}

// A thread that is ahead of what is known goes through the missing blocks itself, so none waits for another's task.
Nesting BlockCutter::nesting_before(std::size_t block, FileWindow& window) {
  if (document_.framing == Framing::kLines || block == block_count()) return {};
  const std::scoped_lock lock(mutex_);
  while (nestings_.size() <= block) {
    document_.context.check_interrupt();
    nestings_.push_back(nesting_after(nestings_.back(), fetch(nestings_.size() - 1, 0, window)));
  }
  return nestings_[block];
}

std::size_t BlockCutter::find_gap(std::string_view text, std::size_t from, const Nesting& nesting) const {
  return document_.framing == Framing::kLines ? find_line_gap(text, from, document_.skips_bad_lines())
                                              : find_nested_gap(text, from, nesting, document_.framing);
}

Block BlockCutter::read(std::size_t block, FileWindow& window) {
  // Reading ahead of the lock keeps the system call out of it.
  fetch(block, kUsualRecordBytes, window);
  const Nesting after = nesting_before(block + 1, window);
  const Nesting before = nesting_before(block, window);
  const std::uint64_t offset = document_.begin + block * block_bytes_;
  const std::size_t skipped = document_.framing == Framing::kArray ? 0 : 1;
  const std::size_t max_extra_bytes = std::max(document_.options.max_record_bytes, kUsualRecordBytes);
  for (std::size_t extra_bytes = kUsualRecordBytes;; extra_bytes = std::min(4 * extra_bytes, max_extra_bytes)) {
    const std::string_view text = fetch(block, extra_bytes, window);
    const bool reaches_end = offset + text.size() == document_.file->size_bytes();
    const std::size_t first_gap = block == 0 ? 0 : find_gap(text, 0, before);
    // Whether a line break is a gap shows at the next byte that is not white space.
    if (first_gap >= block_bytes_ && (reaches_end || text.find_first_not_of(kWhiteSpace, block_bytes_) != kNone))
      return {};
    const std::size_t last_gap = find_gap(text, block_bytes_, after);
    if (last_gap != kNone || reaches_end) {
      const std::size_t begin = block == 0 ? 0 : first_gap + skipped;
      const std::size_t end = last_gap == kNone ? text.size() : last_gap + skipped;
      return {text.substr(begin, end - begin), offset + begin, block == 0, last_gap == kNone};
    }
    if (extra_bytes == max_extra_bytes) {
      throw document_.locate(
          Error(ErrorCode::kLimitExceeded, "a record is longer than {} bytes", max_extra_bytes)
              .hint("look for a bracket or a quote that is never closed, or raise maximum_object_size"),
          offset + block_bytes_);
    }
  }
}

}  // namespace tiercel::json
