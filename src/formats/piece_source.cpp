#include "formats/piece_source.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kMorselRows = 16 * kBatchRows;

struct Pieces {
  std::vector<PieceRows> morsels;
  PieceReader read;
};

class Reader final : public MorselReader {
 public:
  explicit Reader(const Pieces& pieces) : pieces_(pieces) {}

  std::size_t open(std::size_t morsel) override {
    morsel_ = pieces_.morsels[morsel];
    return morsel_.count;
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    const Vector extent =
        pieces_.read({morsel_.piece, morsel_.first + selection.first, selection.extent}, column, arena);
    return select_from_extent(extent, selection, arena);
  }

 private:
  const Pieces& pieces_;
  PieceRows morsel_{};
};

class PieceScan final : public SourceScan {
 public:
  explicit PieceScan(const Pieces& pieces) : pieces_(pieces) {}

  std::size_t morsel_count() const override { return pieces_.morsels.size(); }
  std::unique_ptr<MorselReader> make_reader() const override { return std::make_unique<Reader>(pieces_); }

 private:
  const Pieces& pieces_;
};

class PieceSource final : public TableSource {
 public:
  PieceSource(Schema schema, std::span<const std::size_t> row_counts, PieceReader read)
      : schema_(std::move(schema)), pieces_{.read = std::move(read)} {
    for (std::size_t piece = 0; piece < row_counts.size(); ++piece) {
      row_count_ += row_counts[piece];
      for (std::size_t first = 0; first < row_counts[piece]; first += kMorselRows) {
        pieces_.morsels.push_back({piece, first, std::min(kMorselRows, row_counts[piece] - first)});
      }
    }
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(row_count_); }
  std::unique_ptr<SourceScan> scan(const ScanOptions& /*options*/) const override {
    return std::make_unique<PieceScan>(pieces_);
  }

 private:
  Schema schema_;
  Pieces pieces_;
  std::size_t row_count_ = 0;
};

}  // namespace

Vector select_from_extent(Vector extent, const RowSelection& selection, Arena& arena) {
  if (selection.contiguous()) return extent;
  auto* rows = arena.allocate<RowIndex>(selection.count);
  std::ranges::transform(std::span(selected_rows(selection, arena), selection.count), rows,
                         [&](RowIndex row) { return row - selection.first; });
  return gather(extent, rows, selection.count, arena);
}

std::shared_ptr<const TableSource> make_piece_source(Schema schema, std::span<const std::size_t> row_counts,
                                                     PieceReader read) {
  return std::make_shared<PieceSource>(std::move(schema), row_counts, std::move(read));
}

}  // namespace tiercel
