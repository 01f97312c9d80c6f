#include "formats/csv/csv_head.h"

#include <algorithm>

#include "formats/csv/csv_values.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kHeadBytes = 64 << 10;
constexpr std::size_t kMaxTitleRows = 20;

// Unlike Rows::field() it cannot fail, as it must not under a delimiter that is only being tried.
std::string_view rough_field(const Rows& rows, std::size_t row, std::size_t column) {
  const std::string_view raw = trim_spaces(rows.raw_field(row, column));
  return raw.size() >= 2 && raw.front() == '"' ? raw.substr(1, raw.size() - 2) : raw;
}

bool fills_table(const Rows& rows, std::size_t row, std::size_t column_count) {
  if (rows.field_count(row) != column_count) return false;
  std::size_t filled = 0;
  for (std::size_t column = 0; column < column_count; ++column)
    filled += rough_field(rows, row, column).empty() ? 0 : 1;
  return 2 * filled > column_count;
}

// Only words, and one of them above a column that is not text.
bool is_clearly_header(const Rows& rows, std::size_t header) {
  const std::size_t column_count = rows.field_count(header);
  bool names_typed_column = false;
  for (std::size_t column = 0; column < column_count; ++column) {
    const std::string_view name = rough_field(rows, header, column);
    if (looks_like_value(name)) return false;
    TypeEvidence below;
    for (std::size_t row = header + 1; row < rows.size() && rows.field_count(row) == column_count; ++row) {
      if (const std::string_view value = rough_field(rows, row, column); !value.empty()) below.add(value);
    }
    names_typed_column |= !name.empty() && below.type() != TypeId::kVarchar;
  }
  return names_typed_column;
}

// Titles are rows of another width, or mostly empty ones, above a row that is beyond doubt the header.
std::size_t count_title_rows(const Rows& rows) {
  const std::size_t column_count = rows.size() == 0 ? 0 : rows.field_count(rows.size() - 1);
  for (std::size_t row = 0; column_count > 1 && row < std::min(rows.size(), kMaxTitleRows + 1); ++row) {
    if (fills_table(rows, row, column_count)) return row != 0 && is_clearly_header(rows, row) ? row : 0;
  }
  return 0;
}

// The share of rows that are as wide as the first, if it is split at all, and then that width.
std::pair<double, std::size_t> score_split(const Rows& rows, std::size_t first) {
  if (rows.size() == 0 || rows.field_count(first) == 1) return {};
  double agreeing = 0;
  for (std::size_t row = first; row < rows.size(); ++row) agreeing += rows.field_count(row) == rows.field_count(first);
  return {agreeing / static_cast<double>(rows.size() - first), rows.field_count(first)};
}

}  // namespace

FileHead::FileHead(const std::string& path, const Options& options, MemoryPool& memory)
    : file_(open_file(path)),
      window_(memory),
      arena_(memory),
      may_have_titles_(!options.skipped_lines && !options.has_header) {
  window_.attach(*file_);
  skip_byte_order_mark();
  for (auto lines = options.skipped_lines.value_or(0); lines != 0 && begin_ < file_->size_bytes(); --lines) skip_line();
  const std::string_view start = fetch(6).text;
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5 && start[4] != options.dialect.quote) {
    named_delimiter_ = start[4];
    skip_line();
  }
}

char FileHead::sniff_delimiter(Dialect dialect) {
  std::optional<char> best = named_delimiter_;
  std::pair<double, std::size_t> best_score;
  for (const char delimiter : {'\t', ';', '|', ','}) {  // A tie goes to one that is rarer in text.
    if (named_delimiter_ || delimiter == dialect.quote || delimiter == dialect.escape) continue;
    dialect.delimiter = delimiter;
    const Rows split = rows(dialect);
    const auto score = score_split(split, may_have_titles_ ? count_title_rows(split) : 0);
    if (!best || score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best.value();
}

void FileHead::skip_titles(const Dialect& dialect) {
  if (!may_have_titles_) return;
  const Rows split = rows(dialect);
  if (const std::size_t count = count_title_rows(split); count != 0) begin_ = split.end_offset(count - 1);
}

Rows FileHead::rows(const Dialect& dialect) {
  for (std::size_t size = kHeadBytes;; size *= 2) {
    arena_.reset();
    const Stretch stretch = fetch(size);
    const Stretch whole{stretch.file, begin_, stretch.text.substr(0, whole_row_bytes(stretch, dialect, arena_))};
    const Rows split(whole, dialect, BlankLines::kSkip, arena_);
    if (split.size() != 0 || stretch.text.size() < size) return split;
    check_row_size(stretch);
  }
}

std::vector<std::string> FileHead::fields_of_first_row(const Rows& rows) {
  rows.check(rows.field_count(0));
  std::vector<std::string> fields;
  for (std::size_t i = 0; i < rows.field_count(0); ++i) fields.emplace_back(rows.field(0, i, arena_));
  return fields;
}

Stretch FileHead::fetch(std::size_t size) {
  return {file_.get(), begin_, window_.fetch(begin_, std::min(begin_ + size, file_->size_bytes()), kHeadBytes)};
}

void FileHead::skip_byte_order_mark() {
  const std::string_view start = fetch(4).text;
  const auto refuse = [&](std::string_view what, std::string remedy) {
    throw Error(ErrorCode::kUnsupported, "CSV file \"{}\" is {}, which is not supported", file_->path(), what)
        .hint(std::move(remedy));
  };
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) refuse("UTF-16", "convert it to UTF-8");
  if (start.starts_with("\x1f\x8b") || start == "\x28\xb5\x2f\xfd") refuse("compressed", "decompress it first");
  if (start.starts_with("\xef\xbb\xbf")) begin_ = 3;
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

}  // namespace tiercel::csv
