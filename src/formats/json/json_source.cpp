#include "formats/json/json_source.h"

#include "formats/json/json_columns.h"
#include "formats/json/json_fields.h"
#include "formats/json/json_layout.h"
#include "formats/json/json_records.h"
#include "types/vector_arrays.h"

namespace tiercel {
namespace json {
namespace {

class Reader final : public MorselReader {
 public:
  Reader(const Document& document, const Layout& layout, BlockCutter& cutter, std::span<const std::size_t> wanted)
      : layout_(layout), cutter_(cutter), wanted_(wanted), records_(document), columns_(layout.schema.size()) {
    const Options& options = document.options;
    // A late key matters even if no column is read, since a name may have been taken for something else.
    if (!layout.keys.empty() && (layout.is_guess || !wanted.empty())) {
      fields_.emplace(layout.keys, wanted, FieldFinder::Rules{layout.is_given, options.ignores_errors});
    }
    for (const std::size_t column : wanted) {
      const Type& type = layout.schema[column].type;
      columns_[column].builder = layout.is_given ? make_casting_builder(type, options, document.context.memory)
                                                 : make_exact_builder(type, options.times);
    }
  }

  std::size_t open(std::size_t morsel) override {
    records_.open(cutter_, morsel);
    const std::span<const Token> records = records_.records();
    if (fields_) records_.locating([&] { fields_->find(records_.tokens(), records, records_.arena()); });
    for (const std::size_t position : wanted_) {
      Column& column = columns_[position];
      column.values = fields_ ? fields_->values(position) : records.data();
      column.whole.reset();
      // A guess is confirmed on every row, though text holds anything.
      if (layout_.is_guess && layout_.schema[position].type != TypeId::kVarchar) {
        column.whole = build(position, {column.values, records.size()}, records_.arena());
      }
    }
    return records.size();
  }

  Vector read(std::size_t position, const RowSelection& selection, Arena& arena) override {
    const Column& column = columns_[position];
    if (column.whole) return select_rows(*column.whole, selection, arena);
    if (selection.contiguous()) return build(position, {column.values + selection.first, selection.count}, arena);
    auto* selected = arena.allocate<Token>(selection.count);
    gather_array(column.values, sizeof(Token), selected_rows(selection, arena), selection.count, selected);
    return build(position, {selected, selection.count}, arena);
  }

 private:
  struct Column {
    std::unique_ptr<ColumnBuilder> builder;
    const Token* values = nullptr;
    std::optional<Vector> whole;
  };

  Vector build(std::size_t position, std::span<const Token> values, Arena& arena) {
    return records_.locating([&] {
      return in_column(layout_.schema[position].name,
                       [&] { return columns_[position].builder->build(records_.tokens(), values, arena); });
    });
  }

  const Layout& layout_;
  BlockCutter& cutter_;
  std::span<const std::size_t> wanted_;
  Records records_;
  std::optional<FieldFinder> fields_;
  std::vector<Column> columns_;
};

class Scan final : public SourceScan {
 public:
  Scan(const Document& document, const Layout& layout, std::vector<std::size_t> wanted)
      : document_(document), layout_(layout), wanted_(std::move(wanted)), cutter_(document, layout.block_bytes) {}

  std::size_t morsel_count() const override { return cutter_.block_count(); }
  std::unique_ptr<MorselReader> make_reader() const override {
    return std::make_unique<Reader>(document_, layout_, cutter_, wanted_);
  }

 private:
  const Document& document_;
  const Layout& layout_;
  std::vector<std::size_t> wanted_;
  mutable BlockCutter cutter_;
};

class Source final : public TableSource {
 public:
  explicit Source(const FileRequest& request)
      : document_(open_document(request)), layout_(settle_layout(document_, request)) {}

  const Schema& schema() const override { return layout_.schema; }
  double estimated_row_count() const override { return layout_.estimated_row_count; }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<Scan>(document_, layout_, options.columns);
  }

 private:
  Document document_;
  Layout layout_;
};

}  // namespace
}  // namespace json

std::shared_ptr<const TableSource> open_json_file(const FileRequest& request) {
  return std::make_shared<json::Source>(request);
}

}  // namespace tiercel
