#include "formats/csv/csv_rows.h"

#include <algorithm>
#include <vector>

#include "formats/csv/csv_kernels.h"
#include "types/text.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kMaxQuotedLineBytes = 200;
constexpr int kNoCharacter = 256;

struct Separators {
  std::uint64_t* field_ends;
  std::uint64_t* line_ends;
  bool ends_in_quotes;
};

// The bitmaps have a clear bit to spare after the text.
Separators find_separators(std::string_view text, const Dialect& dialect, Arena& arena) {
  const std::size_t word_count = mask_words(text.size() + 1);
  auto* field_ends = arena.allocate<std::uint64_t>(word_count);
  auto* line_ends = arena.allocate<std::uint64_t>(word_count);
  field_ends[word_count - 1] = line_ends[word_count - 1] = 0;
  return {field_ends, line_ends, mark_separators(text, dialect, field_ends, line_ends)};
}

std::size_t after_line_end(std::string_view text, std::size_t line_end) {
  if (line_end == text.size()) return line_end;
  return line_end + (text[line_end] == '\r' && text.substr(line_end + 1).starts_with('\n') ? 2 : 1);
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

// The start of a line, as text that is safe in a message.
std::string excerpt_of(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n"));
  std::size_t size = std::min(text.size(), kMaxQuotedLineBytes);
  while (size != 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  const std::string_view shown = text.substr(0, size);
  const bool printable = is_valid_utf8(shown) && shown.find('\0') == std::string_view::npos;
  return (printable ? std::string(shown) : format_blob(shown)) + (size < text.size() ? "..." : "");
}

}  // namespace

Error error_at(ErrorCode code, const Stretch& stretch, std::size_t position, std::string_view problem) {
  return Error(code, "CSV file \"{}\", line {}: {}: {}", stretch.file->path(),
               line_number_at(*stretch.file, stretch.offset + position), problem,
               excerpt_of(stretch.text.substr(position)));
}

std::size_t whole_row_bytes(const Stretch& stretch, const Dialect& dialect, Arena& arena) {
  std::string_view text = stretch.text;
  if (stretch.offset + text.size() == stretch.file->size_bytes()) return text.size();
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may follow.
  const std::uint64_t* line_ends = find_separators(text, dialect, arena).line_ends;
  for (std::size_t word = mask_words(text.size()); word-- > 0;) {
    if (line_ends[word] != 0) return after_line_end(text, word * 64 + std::bit_width(line_ends[word]) - 1);
  }
  return 0;
}

Rows::Rows(const Stretch& stretch, const Dialect& dialect, BlankLines blank_lines, Arena& arena)
    : stretch_(stretch), dialect_(&dialect), quote_(dialect.quote ? *dialect.quote : kNoCharacter) {
  const std::string_view text = stretch.text;
  if (text.empty()) return;
  const Separators separators = find_separators(text, dialect, arena);
  ends_in_quotes_ = separators.ends_in_quotes;
  if (ends_in_quotes_ || (text.back() != '\n' && text.back() != '\r')) {
    set_bit(separators.field_ends, text.size());
    set_bit(separators.line_ends, text.size());
  }
  const std::size_t bit_count = text.size() + 1;
  auto* field_ends = arena.allocate<RowIndex>(count_set_bits(separators.field_ends, bit_count));
  mask_to_rows(separators.field_ends, bit_count, 0, field_ends);
  auto* rows = arena.allocate<Row>(count_set_bits(separators.line_ends, bit_count));

  Row row{};
  RowIndex fields_before_word = 0;
  for (std::size_t word = 0; word < mask_words(bit_count); ++word) {
    for (std::uint64_t ends = separators.line_ends[word]; ends != 0; ends &= ends - 1) {
      const RowIndex field_end = fields_before_word + std::popcount(separators.field_ends[word] & (ends ^ (ends - 1)));
      const std::size_t line_end = word * 64 + std::countr_zero(ends);
      row.field_count = field_end - row.first_field;
      const bool blank = row.field_count == 1 && text.find_first_not_of(" \t", row.begin) >= line_end;
      if (!blank || blank_lines == BlankLines::kKeep) rows[row_count_++] = row;
      row = {.begin = static_cast<RowIndex>(after_line_end(text, line_end)), .first_field = field_end};
    }
    fields_before_word += std::popcount(separators.field_ends[word]);
  }
  field_ends_ = field_ends;
  rows_ = rows;
}

std::string_view Rows::text_of(std::size_t row) const {
  const Row& bounds = rows_[row];
  return stretch_.text.substr(bounds.begin, field_ends_[bounds.first_field + bounds.field_count - 1] - bounds.begin);
}

std::uint64_t Rows::end_offset(std::size_t row) const {
  return stretch_.offset + after_line_end(stretch_.text, rows_[row].begin + text_of(row).size());
}

void Rows::check(std::size_t column_count) const {
  const bool all_utf8 = is_valid_utf8(stretch_.text);
  for (std::size_t row = 0; row < row_count_; ++row) {
    if (!all_utf8 && !is_valid_utf8(text_of(row))) {
      throw error_in(row, ErrorCode::kCorruptFile, "the text is not valid UTF-8").hint("convert the file to UTF-8");
    }
    if (ends_in_quotes_ && row + 1 == row_count_) {
      throw error_in(row, ErrorCode::kCorruptFile, "a quote is never closed")
          .hint("if quotes are ordinary text in this file, give read_csv() quote = ''");
    }
    if (field_count(row) != column_count) {
      throw error_in(row, ErrorCode::kCorruptFile,
                     fmt::format("the row has {} fields where the first has {}", field_count(row), column_count))
          .hint("correct the row, or give read_csv() the file's delim, quote, escape, or lines to skip");
    }
  }
}

std::string_view Rows::unquote(std::string_view raw, std::size_t row, Arena& arena) const {
  const char quote = raw.front();
  const char escape = dialect_->escape.value_or(quote);
  const std::string_view inner = raw.substr(1, raw.size() - 2);
  bool well_formed = raw.size() >= 2 && raw.back() == quote;
  if (well_formed && inner.find(quote) == inner.npos && (escape == quote || inner.find(escape) == inner.npos)) {
    return inner;
  }
  char* text = arena.allocate_text(inner.size());
  std::size_t size = 0;
  for (std::size_t i = 0; well_formed && i < inner.size(); ++i) {
    if (inner[i] == quote || inner[i] == escape) {
      // An escape before an ordinary character is itself ordinary.
      const bool escapes = i + 1 < inner.size() && (inner[i + 1] == quote || inner[i + 1] == inner[i]);
      well_formed = escapes || (inner[i] != quote && i + 1 < inner.size());
      if (escapes) ++i;
    }
    text[size++] = inner[i];
  }
  if (!well_formed) {
    throw error_in(row, ErrorCode::kCorruptFile, "a field goes on after its closing quote")
        .hint("correct the row, or give read_csv() the file's quote and escape");
  }
  return {text, size};
}

}  // namespace tiercel::csv
