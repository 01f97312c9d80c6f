#include "formats/csv/csv_source.h"

#include <deque>

#include "formats/csv/csv_sniffer.h"
#include "formats/csv/csv_values.h"
#include "formats/source_support.h"

namespace tiercel {
namespace csv {
namespace {

bool parse_text_field(std::string_view text, StringRef& result) {
  result = StringRef::from_padded(text.data(), text.size());
  return true;
}

class CsvScan final : public SourceScan {
 public:
  CsvScan(const CsvLayout& layout, MemoryPool& memory) : layout_(layout), memory_(memory) {
    for (const CsvFile& file : layout.files)
      morsels_.add_part(cutters_.emplace_back(file, layout.dialect).block_count());
  }

  std::size_t morsel_count() const override { return morsels_.morsel_count(); }
  std::unique_ptr<MorselReader> make_reader() const override;

 private:
  class Reader;

  const CsvLayout& layout_;
  MemoryPool& memory_;
  mutable std::deque<BlockCutter> cutters_;  // One for each file.
  MorselMap morsels_;
};

class CsvScan::Reader final : public MorselReader {
 public:
  explicit Reader(const CsvScan& scan)
      : scan_(scan), schema_(scan.layout_.schema), window_(scan.memory_), arena_(scan.memory_) {}

  std::size_t open(std::size_t morsel) override {
    const MorselMap::Place place = scan_.morsels_.locate(morsel);
    BlockCutter& cutter = scan_.cutters_[place.part];
    if (file_ == nullptr || file_->path() != cutter.file().path) {
      file_ = reopen_file(cutter.file().path, cutter.file().version);
      window_.attach(*file_);
    }
    rows_ = cutter.read(place.morsel_in_part, schema_.size(), window_, arena_);
    return rows_.size();
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    switch (schema_[column].type.id()) {
      case TypeId::kBoolean:
        return parse_column<std::int8_t, parse_boolean_field>(column, selection, arena);
      case TypeId::kBigInt:
        return parse_column<std::int64_t, parse_bigint_field>(column, selection, arena);
      case TypeId::kDouble:
        return parse_column<double, parse_double_field>(column, selection, arena);
      case TypeId::kDate:
        return parse_column<std::int32_t, parse_date_field>(column, selection, arena);
      case TypeId::kTimestamp:
        return parse_column<std::int64_t, parse_timestamp_field>(column, selection, arena);
      default:
        return parse_column<StringRef, parse_text_field>(column, selection, arena);
    }
  }

 private:
  template <typename T, bool (*Parse)(std::string_view, T&)>
  Vector parse_column(std::size_t column, const RowSelection& selection, Arena& arena) const {
    const RowIndex* rows = selected_rows(selection, arena);
    T* values = arena.allocate<T>(selection.count);
    auto* validity = arena.allocate<std::uint64_t>(mask_words(selection.count));
    fill_mask(validity, selection.count);
    bool has_null = false;
    for (std::size_t i = 0; i < selection.count; ++i) {
      if (const auto text = rows_.value(rows[i], column, arena); !text) {
        values[i] = T{};
        clear_bit(validity, i);
        has_null = true;
      } else if (!Parse(*text, values[i])) [[unlikely]] {
        throw_misfit(rows[i], column, *text);
      }
    }
    return flat_vector(values, has_null ? validity : nullptr);
  }

  [[noreturn]] void throw_misfit(std::size_t row, std::size_t column, std::string_view text) const {
    const Field& field = schema_[column];
    const std::string value = text.size() <= 40 ? fmt::format("\"{}\"", text) : "this row's value";
    throw rows_
        .error_in(
            row, ErrorCode::kConversion,
            fmt::format("column \"{}\" was sampled as {}, which cannot hold {}", field.name, field.type.name(), value))
        .hint("give read_csv() sample_size = -1 to settle the types on every row, or all_varchar = true");
  }

  const CsvScan& scan_;
  const Schema& schema_;
  std::unique_ptr<File> file_;
  FileWindow window_;
  Arena arena_;
  Rows rows_;
};

std::unique_ptr<MorselReader> CsvScan::make_reader() const { return std::make_unique<Reader>(*this); }

class CsvSource final : public TableSource {
 public:
  explicit CsvSource(CsvLayout layout) : layout_(std::move(layout)) {}

  const Schema& schema() const override { return layout_.schema; }
  double estimated_row_count() const override { return layout_.estimated_row_count; }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<CsvScan>(layout_, *options.memory);
  }

 private:
  CsvLayout layout_;
};

}  // namespace
}  // namespace csv

std::shared_ptr<const TableSource> open_csv(const TableFunctionCall& call, const SourceContext& context) {
  MemoryPool& memory = context.memory;
  const csv::Options options = csv::parse_options(call.named_arguments);
  return std::make_shared<csv::CsvSource>(csv::sniff(files_named_by("read_csv", call), options, memory));
}

}  // namespace tiercel
