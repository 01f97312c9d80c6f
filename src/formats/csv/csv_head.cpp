#include "formats/csv/csv_head.h"

#include <algorithm>
#include <locale>

#include "common/ascii.h"
#include "formats/csv/csv_dialect_search.h"
#include "formats/csv/csv_titles.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kHeadBytes = 64 << 10;
// A head grows up to this size for the sake of this many rows, and beyond it only for one.
constexpr std::size_t kLongHeadBytes = 4 << 20;
constexpr std::size_t kWantedRows = 32;
constexpr char kEndOfFileMark = 0x1a;  // Of DOS.

bool has_enough(std::size_t row_count, std::size_t size) {
  return row_count >= (size < kLongHeadBytes ? kWantedRows : 1);
}

bool quotes_every_field(const Rows& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows.field_count(row); ++column) {
      if (!rows.field(row, column).was_quoted) return false;
    }
  }
  // A name that needs its quotes shows no habit.
  const auto is_plain = [](char byte) { return std::isalpha(byte, std::locale::classic()) || byte == '_'; };
  for (std::size_t column = 0; column < rows.field_count(0); ++column) {
    const std::string_view name = rows.field(0, column).text;
    if (!name.empty() && std::ranges::all_of(name, is_plain)) return true;
  }
  return rows.field_count(0) > 2;
}

bool spaces_every_field(const Rows& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (spacing_of(rows, row) == Spacing::kTight) return false;
  }
  return spacing_of(rows, 0) == Spacing::kSpaced;
}

}  // namespace

FileHead::FileHead(const File& file, const ReadOptions& options, MemoryPool& memory)
    : file_(file),
      options_(options),
      window_(memory),
      arena_(memory),
      dialect_(options.dialect),
      knows_delimiter_(options.gives_delimiter || !options.detects) {
  window_.attach(file);
  skip_byte_order_mark();
  for (auto lines = options.skipped_lines.value_or(0); lines != 0 && begin_ < file.size_bytes(); --lines) skip_line();
  const bool may_have_titles =
      options.detects && !options.skipped_lines && options.has_header != false && !options.pads_rows;
  if (options.detects) take_delimiter_line();
  table_begin_ = begin_;
  skip_blank_lines();
  if (options.detects) {
    dialect_ = search_dialect(first_lines(), dialect_,
                              {.delimiter = !knows_delimiter_,
                               .quote = !options.gives_quote,
                               .escape = !options.gives_escape,
                               .titles = may_have_titles,
                               .widths = options.pads_rows},
                              arena_);
  }
  rows_ = first_rows();
  if (const std::size_t title_count = may_have_titles ? count_title_rows(rows_) : 0; title_count != 0) {
    table_begin_ = begin_ = rows_.begin_offset(title_count);
    rows_ = first_rows();
  }
  note_habits();
}

void FileHead::note_habits() {
  const bool detects = options_.detects && rows_.size() != 0;
  dialect_.trims_spaces = options_.trims_spaces.value_or(detects && spaces_every_field(rows_));
  if (options_.allows_quoted_nulls) {
    dialect_.quoted_nulls = *options_.allows_quoted_nulls ? QuotedNulls::kEverywhere : QuotedNulls::kNowhere;
  } else if (detects && options_.has_header != false && quotes_every_field(rows_)) {
    dialect_.quoted_nulls = QuotedNulls::kEverywhere;  // Its writer had no other way to spell NULL.
  }
}

Stretch FileHead::fetch(std::size_t size) {
  return {&file_, begin_, window_.fetch(begin_, std::min(begin_ + size, file_.size_bytes()), kHeadBytes)};
}

Stretch FileHead::first_lines() {
  for (std::size_t size = kHeadBytes;; size *= 2) {
    const Stretch stretch = fetch(size);
    const auto line_count = std::max(std::ranges::count(stretch.text, '\n'), std::ranges::count(stretch.text, '\r'));
    if (stretch.text.size() < size || size > options_.max_row_bytes || has_enough(line_count, size)) return stretch;
  }
}

Rows FileHead::first_rows() {
  for (std::size_t size = kHeadBytes;; size *= 2) {
    arena_.reset();
    const Stretch stretch = fetch(size);
    const bool is_all = stretch.text.size() < size;
    const std::size_t whole_bytes = is_all ? size : whole_row_bytes(stretch.text, dialect_, arena_);
    if (whole_bytes == 0 && size > options_.max_row_bytes) throw row_too_long(stretch, 0, options_.max_row_bytes);
    const Rows rows({&file_, begin_, stretch.text.substr(0, whole_bytes)}, dialect_, BlankLines::kSkip, arena_);
    if (is_all || has_enough(rows.size(), size)) return rows;
    if (rows.size() == 0 && whole_bytes != 0 && size >= kLongHeadBytes) {
      begin_ += whole_bytes;  // Nothing but blank lines and comments.
      size = kHeadBytes;
    }
  }
}

void FileHead::skip_byte_order_mark() {
  const std::string_view start = fetch(256).text;
  const auto refuse = [&](std::string_view what, std::string remedy) {
    throw Error(ErrorCode::kCorruptFile, "CSV file \"{}\" {}", file_.path(), what).hint(std::move(remedy));
  };
  if (start.starts_with("\x1f\x8b") || start.starts_with("\x28\xb5\x2f\xfd")) {
    refuse("is compressed", "give compression = 'gzip' or 'zstd'");
  }
  if (start.starts_with("PK\3\4")) refuse("is a ZIP archive or a workbook", "unpack it, or save the sheet as CSV");
  if (std::ranges::count(start, '\0') > std::ssize(start) / 4) {
    refuse("is full of zero bytes, so it is not encoded in UTF-8",
           "give the file's encoding, as in encoding = 'utf-16le'");
  }
  // A program that keeps the mark as text writes another before it.
  while (start.substr(begin_).starts_with("\xef\xbb\xbf")) begin_ += 3;
}

// What is skipped need not be CSV, so quotes mean nothing in it.
void FileHead::skip_line() {
  for (std::string_view text; !(text = fetch(256).text).empty(); begin_ += text.size()) {
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) continue;
    begin_ += end;
    begin_ += fetch(2).text == "\r\n" ? 2 : 1;
    return;
  }
}

void FileHead::skip_blank_lines() {
  for (std::string_view text; !(text = fetch(256).text).empty();) {
    const std::size_t blank_bytes = text.find_first_not_of("\r\n");
    begin_ += std::min(blank_bytes, text.size());
    if (blank_bytes != std::string_view::npos) return;
  }
}

void FileHead::take_delimiter_line() {
  std::string_view line = fetch(256).text;
  line = line.substr(0, line.find_first_of("\r\n"));
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  if (line.size() < 5 || !equal_ignoring_case(line.substr(0, 4), "sep=")) return;
  const char delimiter = line[4];
  if (line.find_first_not_of(delimiter, 4) != line.npos || delimiter == dialect_.quote) return;
  if (!std::exchange(knows_delimiter_, true)) dialect_.delimiter = {delimiter};
  skip_line();
}

std::uint64_t FileHead::find_table_end(std::uint64_t rows_begin) const {
  FileWindow window(arena_.pool());
  window.attach(file_);
  std::uint64_t end = file_.size_bytes();
  const auto tail = [&](std::size_t size) { return window.fetch(end - std::min(size, end - rows_begin), end); };
  if (tail(2).ends_with(kEndOfFileMark) && tail(2).find_first_of("\r\n") == 0) --end;
  const bool has_blank_line = tail(4).ends_with("\n\n") || tail(4).ends_with("\r\r") || tail(4) == "\r\n\r\n";
  const bool is_empty_null = std::ranges::count(dialect_.null_texts, "") != 0;
  if (options_.skips_empty_rows || !is_empty_null || dialect_.delimiter.empty() || has_blank_line ||
      rows_.size() == 0 || measure_width(rows_).field_count == 1) {
    return end;
  }
  std::string filler = dialect_.delimiter + "\r\n";
  if (dialect_.trims_spaces) filler += ' ';
  if (dialect_.quote && dialect_.quoted_nulls == QuotedNulls::kEverywhere) filler += *dialect_.quote;
  // Going backward, each line of nothing else moves the end to its start.
  std::uint64_t table_end = end;
  for (std::size_t quote_count = 0; end != rows_begin;) {
    const std::string_view text = tail(kHeadBytes / 16);
    for (auto byte = text.rbegin(); byte != text.rend(); ++byte, --end) {
      if (filler.find(*byte) == std::string::npos) return table_end;
      const std::size_t run = std::exchange(quote_count, *byte == dialect_.quote ? quote_count + 1 : 0);
      if (quote_count == 0 && run != 0 && run != 2) return table_end;
      if (*byte == '\n' || *byte == '\r') table_end = end;
    }
  }
  return rows_begin;
}

}  // namespace tiercel::csv
