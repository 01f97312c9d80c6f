#include "formats/csv/csv_sniffer.h"

#include <algorithm>

#include "common/ascii.h"
#include "formats/csv/csv_head.h"
#include "formats/csv/csv_values.h"
#include "formats/source_support.h"

namespace tiercel::csv {
namespace {

// As DuckDB names them: column0 to column9, or column00 to column10.
std::string default_name(std::size_t column, std::size_t column_count) {
  return fmt::format("column{:0{}}", column, fmt::formatted_size("{}", column_count - 1));
}

class Sniffer {
 public:
  Sniffer(const Options& options, MemoryPool& memory)
      : options_(options), memory_(memory), layout_{.dialect = options.dialect}, window_(memory), arena_(memory) {}

  void add_file(const std::string& path) {
    FileHead head(path, options_, memory_);
    const bool is_first = layout_.files.empty();
    if (is_first && options_.sniffs_delimiter) layout_.dialect.delimiter = head.sniff_delimiter(layout_.dialect);
    head.skip_titles(layout_.dialect);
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
      if (looks_like_value(first_row_[i])) {
        has_value = true;
      } else if (evidence_[i].type() != TypeId::kVarchar) {
        return true;
      }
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
