#include "formats/csv/csv_source.h"

#include "formats/csv/csv_columns.h"

namespace tiercel {
namespace csv {
namespace {

class CsvReader final : public MorselReader {
 public:
  CsvReader(const CsvLayout& layout, BlockCutter& cutter, const std::vector<std::size_t>& columns, MemoryPool& memory)
      : layout_(layout),
        columns_(columns),
        blocks_(cutter, memory),
        parsers_(layout.schema.size()),
        parsed_(layout.schema.size()) {
    for (const std::size_t column : columns) parsers_[column] = std::make_unique<ColumnParser>(layout, column, memory);
  }

  // Typed columns are parsed for all rows, so that no filter hides a value that would widen them.
  std::size_t open(std::size_t morsel) override {
    const Rows& rows = blocks_.read(morsel);
    if (layout_.table.shape.skips_bad_rows) {
      sound_ = blocks_.arena().allocate<std::uint64_t>(mask_words(rows.size()));
      fill_mask(sound_, rows.size());
    }
    for (const std::size_t column : columns_) {
      ColumnParser& parser = *parsers_[column];
      parser.check_basis(rows);
      if (!parser.is_text() && rows.size() != 0) parsed_[column] = parser.parse(rows, sound_, blocks_.arena());
    }
    return rows.size();
  }

  const std::uint64_t* candidates() override { return sound_; }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    const ColumnParser& parser = *parsers_[column];
    return parser.is_text() ? parser.read_text(blocks_.rows(), selection, arena)
                            : select_rows(parsed_[column], selection, arena);
  }

 private:
  const CsvLayout& layout_;
  const std::vector<std::size_t>& columns_;
  BlockReader blocks_;
  std::vector<std::unique_ptr<ColumnParser>> parsers_;  // Null for a column that is not scanned.
  std::vector<Vector> parsed_;
  std::uint64_t* sound_ = nullptr;
};

class CsvScan final : public SourceScan {
 public:
  CsvScan(const CsvLayout& layout, BlockCutter& cutter, const ScanOptions& options)
      : layout_(layout), cutter_(cutter), memory_(*options.memory) {
    std::vector<bool> is_scanned(layout.schema.size());
    for (const std::size_t column : options.columns) is_scanned[column] = true;
    for (std::size_t column = 0; column < is_scanned.size(); ++column) {
      // Which rows are bad must not depend on the columns that a query reads.
      const bool can_drop_rows = layout.table.shape.skips_bad_rows && layout.readings[column].is_declared;
      if (is_scanned[column] || can_drop_rows) columns_.push_back(column);
    }
  }

  std::size_t morsel_count() const override { return layout_.table.block_count(); }
  std::unique_ptr<MorselReader> make_reader() const override {
    return std::make_unique<CsvReader>(layout_, cutter_, columns_, memory_);
  }

 private:
  const CsvLayout& layout_;
  BlockCutter& cutter_;
  MemoryPool& memory_;
  std::vector<std::size_t> columns_;
};

class CsvSource final : public TableSource {
 public:
  explicit CsvSource(CsvLayout layout) : layout_(std::move(layout)), cutter_(layout_.table) {}

  const Schema& schema() const override { return layout_.schema; }
  double estimated_row_count() const override { return layout_.estimated_row_count; }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<CsvScan>(layout_, cutter_, options);
  }

 private:
  CsvLayout layout_;
  mutable BlockCutter cutter_;  // A second pass finds the cuts known.
};

}  // namespace
}  // namespace csv

std::shared_ptr<const TableSource> open_csv_file(const FileRequest& request) {
  csv::CsvLayout layout = csv::find_layout(request);
  if (layout.is_blank && request.one_of_many) return nullptr;
  return std::make_shared<csv::CsvSource>(std::move(layout));
}

void check_csv_column_options(const std::vector<NamedArgument>& arguments, const Schema& columns) {
  const csv::ReadOptions options = csv::parse_read_options(arguments);
  for (const Field& field : options.types) {
    if (!field.name.empty()) csv::find_column("types", field.name, columns);
  }
  csv::find_listed_columns("force_not_null", options.never_null, columns);
}

}  // namespace tiercel
