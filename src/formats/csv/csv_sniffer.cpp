#include "formats/csv/csv_sniffer.h"

#include <algorithm>

#include "common/ascii.h"
#include "formats/csv/csv_values.h"
#include "formats/source_support.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kHeadBytes = 64 << 10;

bool looks_like_number(std::string_view text) {
  text = trim_spaces(text);
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789.-:/ ") == std::string_view::npos;
}

// As DuckDB names them: column0 to column9, or column00 to column10.
std::string default_name(std::size_t column, std::size_t column_count) {
  return fmt::format("column{:0{}}", column, fmt::formatted_size("{}", column_count - 1));
}

// Reads the first rows of a file.
class FileHead {
 public:
  FileHead(const std::string& path, std::uint64_t skipped_lines, MemoryPool& memory)
      : file_(open_file(path)), window_(memory), arena_(memory) {
    window_.attach(*file_);
    skip_byte_order_mark();
    for (std::uint64_t line = 0; line < skipped_lines && begin_ < file_->size_bytes(); ++line) skip_line();
  }

  // The file, as if it had no header.
  CsvFile describe() const { return {file_->path(), file_->version(), begin_}; }

  // At least one row, unless the file has none. They last until the next call.
  Rows rows(const Dialect& dialect) {
    for (std::size_t size = kHeadBytes;; size *= 2) {
      arena_.reset();
      const Stretch stretch = fetch(size);
      const Stretch whole{stretch.file, begin_, stretch.text.substr(0, whole_row_bytes(stretch, dialect, arena_))};
      const Rows rows(whole, dialect, BlankLines::kSkip, arena_);
      if (rows.size() != 0 || stretch.text.size() < size) return rows;
      check_row_size(stretch);
    }
  }

  std::vector<std::string> fields_of_first_row(const Rows& rows) {
    rows.check(rows.field_count(0));
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < rows.field_count(0); ++i) fields.emplace_back(rows.field(0, i, arena_));
    return fields;
  }

 private:
  Stretch fetch(std::size_t size) {
    return {file_.get(), begin_, window_.fetch(begin_, std::min(begin_ + size, file_->size_bytes()), kHeadBytes)};
  }

  void skip_byte_order_mark() {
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
  void skip_line() {
    for (std::string_view text; !(text = fetch(256).text).empty(); begin_ += text.size()) {
      const std::size_t end = text.find_first_of("\r\n");
      if (end == std::string_view::npos) continue;
      begin_ += end;
      begin_ += fetch(2).text == "\r\n" ? 2 : 1;
      return;
    }
  }

  std::unique_ptr<File> file_;
  FileWindow window_;
  Arena arena_;
  std::uint64_t begin_ = 0;
};

// Of the delimiters that split the first row: the one that most rows agree with, and then the one with most columns.
char sniff_delimiter(FileHead& head, Dialect dialect) {
  std::optional<char> best;
  std::pair<double, std::size_t> best_score;
  for (const char delimiter : {',', '\t', ';', '|'}) {
    if (delimiter == dialect.quote || delimiter == dialect.escape) continue;
    dialect.delimiter = delimiter;
    const Rows rows = head.rows(dialect);
    const std::size_t column_count = rows.size() == 0 ? 0 : rows.field_count(0);
    std::size_t agreeing = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) agreeing += rows.field_count(row) == column_count ? 1 : 0;
    const std::pair score(column_count > 1 ? static_cast<double>(agreeing) / static_cast<double>(rows.size()) : 0,
                          column_count);
    if (!best || score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best.value();
}

class Sniffer {
 public:
  Sniffer(const Options& options, MemoryPool& memory)
      : options_(options), memory_(memory), layout_{.dialect = options.dialect}, window_(memory), arena_(memory) {}

  void add_file(const std::string& path) {
    FileHead head(path, options_.skipped_lines, memory_);
    const bool is_first = layout_.files.empty();
    if (is_first && options_.sniffs_delimiter) layout_.dialect.delimiter = sniff_delimiter(head, layout_.dialect);
    const Rows rows = head.rows(layout_.dialect);
    if (rows.size() == 0) return;
    const std::vector<std::string> first_row = head.fields_of_first_row(rows);
    if (is_first) {
      first_row_ = first_row;
      evidence_.resize(first_row.size());
    } else {
      require_same_columns(rows, first_row);
    }
    CsvFile file = head.describe();
    const std::uint64_t text_begin = std::exchange(file.rows_begin, rows.end_offset(0));
    sample(file);
    if (is_first) has_header_ = options_.has_header.value_or(first_row_is_header());
    if (!has_header_) {
      file.rows_begin = text_begin;
      add_evidence_of(first_row);
    }
    total_bytes_ += file.version.size_bytes - file.rows_begin;
    layout_.files.push_back(std::move(file));
  }

  CsvLayout finish() {
    if (layout_.files.empty()) layout_.schema.push_back({default_name(0, 1), TypeId::kVarchar});
    for (std::size_t i = 0; i < first_row_.size(); ++i) {
      const std::string_view name = has_header_ ? trim_spaces(first_row_[i]) : "";
      layout_.schema.push_back({name.empty() ? default_name(i, first_row_.size()) : std::string(name),
                                options_.all_varchar ? TypeId::kVarchar : evidence_[i].type()});
    }
    make_names_unique(layout_.schema);
    layout_.estimated_row_count = static_cast<double>(sampled_rows_ + 1) * static_cast<double>(total_bytes_) /
                                  static_cast<double>(sampled_bytes_ + 1);
    return std::move(layout_);
  }

 private:
  void require_same_columns(const Rows& rows, const std::vector<std::string>& first_row) const {
    const auto same_name = [&](std::string_view a, std::string_view b) {
      return !has_header_ || equal_ignoring_case(trim_spaces(a), trim_spaces(b));
    };
    if (std::ranges::equal(first_row, first_row_, same_name)) return;
    throw rows
        .error_in(0, ErrorCode::kTypeMismatch,
                  fmt::format("the columns differ from those of \"{}\"", layout_.files[0].path))
        .hint("files that are read together need the same columns in the same order");
  }

  bool wants_more_rows() const { return sampled_bytes_ < kSampleBytes || sampled_rows_ < options_.min_sample_rows; }

  void sample(const CsvFile& file) {
    if (!wants_more_rows()) return;
    const std::unique_ptr<File> opened = reopen_file(file.path, file.version);
    window_.attach(*opened);
    BlockCutter blocks(file, layout_.dialect);
    for (std::size_t block = 0; block < blocks.block_count() && wants_more_rows(); ++block) {
      const Rows rows = blocks.read(block, evidence_.size(), window_, arena_);
      for (std::size_t column = 0; column < evidence_.size(); ++column) {
        for (std::size_t row = 0; row < rows.size() && !evidence_[column].is_text(); ++row) {
          if (const auto value = rows.value(row, column, arena_)) evidence_[column].add(*value);
        }
      }
      sampled_rows_ += rows.size();
      sampled_bytes_ += std::min(kBlockBytes, file.version.size_bytes - file.rows_begin - block * kBlockBytes);
    }
  }

  void add_evidence_of(const std::vector<std::string>& row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i] != layout_.dialect.null_text) evidence_[i].add(row[i]);
    }
  }

  // A word above a typed column is a name. Failing that, the row is data if any of it looks like a value, since a row
  // that is wrongly taken for the header is lost.
  bool first_row_is_header() const {
    bool has_value = false;
    for (std::size_t i = 0; i < first_row_.size(); ++i) {
      if (first_row_[i] == layout_.dialect.null_text) continue;
      TypeEvidence alone;
      alone.add(first_row_[i]);
      TypeEvidence together = evidence_[i];
      together.add(first_row_[i]);
      const bool looks_like_value = !alone.is_text() || looks_like_number(first_row_[i]);
      const bool stands_out = evidence_[i].type() != TypeId::kVarchar && together.is_text();
      if (stands_out && !looks_like_value) return true;
      has_value |= looks_like_value;
    }
    const auto is_typed = [](const TypeEvidence& column) { return column.type() != TypeId::kVarchar; };
    return !has_value && std::ranges::none_of(evidence_, is_typed);
  }

  const Options& options_;
  MemoryPool& memory_;
  CsvLayout layout_;
  FileWindow window_;
  Arena arena_;
  std::vector<std::string> first_row_;  // Of the first file.
  bool has_header_ = false;
  std::vector<TypeEvidence> evidence_;
  std::uint64_t sampled_rows_ = 0;
  std::uint64_t sampled_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace

CsvLayout sniff(const std::vector<std::string>& paths, const Options& options, MemoryPool& memory) {
  Sniffer sniffer(options, memory);
  for (const std::string& path : paths) sniffer.add_file(path);
  return sniffer.finish();
}

}  // namespace tiercel::csv
