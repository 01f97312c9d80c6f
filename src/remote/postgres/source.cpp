#include "remote/postgres/source.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "remote/postgres/filter_sql.h"
#include "remote/postgres/row_decoder.h"
#include "types/filtering_scan.h"

namespace tiercel::postgres {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

// Whole rows of the spool.
struct Piece {
  std::uint64_t offset = 0;
  std::size_t size_bytes = 0;
  std::size_t row_count = 0;
};

// Rows as COPY sends them, end to end.
class RowBuffer {
 public:
  explicit RowBuffer(MemoryPool& memory) : memory_(memory) {}

  void clear() { size_bytes_ = row_count_ = 0; }
  // The caller fills the result.
  std::span<std::byte> extend(std::size_t size_bytes, std::size_t row_count) {
    if (size_bytes_ + size_bytes > buffer_.size()) {
      Buffer larger = memory_.allocate((size_bytes_ + size_bytes) * 3 / 2);
      std::ranges::copy(bytes(), larger.data());
      buffer_ = std::move(larger);
    }
    row_count_ += row_count;
    return {buffer_.data() + std::exchange(size_bytes_, size_bytes_ + size_bytes), size_bytes};
  }
  void add(std::string_view row) { std::memcpy(extend(row.size(), 1).data(), row.data(), row.size()); }

  std::span<const std::byte> bytes() const { return {buffer_.data(), size_bytes_}; }
  std::string_view text() const { return {buffer_.as<char>(), size_bytes_}; }
  std::size_t row_count() const { return row_count_; }

 private:
  MemoryPool& memory_;
  Buffer buffer_;
  std::size_t size_bytes_ = 0;
  std::size_t row_count_ = 0;
};

class Scan final : public FilteringScan {
 public:
  Scan(const Relation& relation, Spool& spool, const ScanOptions& options)
      : relation_(relation), spool_(spool), memory_(*options.memory), positions_(relation.columns.size()) {
    for (const std::size_t column : options.columns) {
      positions_[column] = columns_.size();
      columns_.push_back(relation.columns[column]);
    }
  }

  std::size_t morsel_count() const override { return std::max<std::size_t>(relation_.ranges.count, 1); }
  std::unique_ptr<MorselReader> make_reader() const override { return std::make_unique<Reader>(*this); }
  std::size_t row_group_of(std::size_t morsel) const override { return spooled_ ? 0 : morsel; }

  void offer_filter(std::size_t column, const ColumnFilter& filter) override {
    std::ranges::move(conditions_for(relation_.columns[column], filter, relation_.stores_utf8),
                      std::back_inserter(conditions_));
  }
  std::string describe_filters() const override { return fmt::format("{}", fmt::join(conditions_, " AND ")); }

  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    if (morsels.empty() || (relation_.ranges.count != 0 && !has_quicker_plan())) return morsels;
    spool_all();
    morsels.clear();
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) morsels.push_back(piece);
    return morsels;
  }

 private:
  class Reader final : public MorselReader {
   public:
    explicit Reader(const Scan& scan) : scan_(scan), rows_(scan.memory_), arena_(scan.memory_) {}

    std::size_t open(std::size_t morsel) override {
      rows_.clear();
      scan_.fetch(morsel, rows_);
      arena_.reset();
      vectors_ = decode_rows(rows_.text(), rows_.row_count(), scan_.columns_, arena_);
      return rows_.row_count();
    }

    Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
      return select_rows(vectors_[scan_.positions_[column]], selection, arena);
    }

   private:
    const Scan& scan_;
    RowBuffer rows_;
    Arena arena_;
    std::vector<Vector> vectors_;
  };

  std::string query(std::vector<std::string> conditions = {}) const {
    conditions.insert(conditions.end(), conditions_.begin(), conditions_.end());
    std::vector<std::string_view> selected;
    for (const Column& column : columns_) selected.push_back(column.sql);
    return fmt::format("SELECT {} FROM {}{}{}", fmt::join(selected, ", "), relation_.from,
                       conditions.empty() ? "" : " WHERE ", fmt::join(conditions, " AND "));
  }

  // Whether the server would find the rows without reading any table through.
  bool has_quicker_plan() const {
    if (conditions_.empty() || relation_.ranges.count == 1) return false;
    bool reads_through = false;
    relation_.snapshot->with_connection([&](Connection& connection) {
      for (const std::vector<std::string>& line : connection.run("EXPLAIN " + query())) {
        reads_through = reads_through || line.at(0).find("Seq Scan") != std::string::npos;
      }
    });
    return !reads_through;
  }

  void spool_all() {
    SpoolWriter writer = spool_.start("the rows from PostgreSQL");
    RowBuffer rows(memory_);
    const auto end_piece = [&] {
      const std::uint64_t offset = pieces_.empty() ? 0 : pieces_.back().offset + pieces_.back().size_bytes;
      pieces_.push_back({offset, rows.bytes().size(), rows.row_count()});
      writer.append(rows.bytes());
      rows.clear();
    };
    relation_.snapshot->with_connection([&](Connection& connection) {
      connection.copy_rows(query(), [&](std::string_view row) {
        rows.add(row);
        if (rows.bytes().size() >= kPieceBytes) end_piece();
      });
    });
    if (rows.row_count() != 0) end_piece();
    spooled_ = std::move(writer).finish(0);
  }

  void fetch(std::size_t morsel, RowBuffer& rows) const {
    if (spooled_)
      return spooled_->read(pieces_[morsel].offset, rows.extend(pieces_[morsel].size_bytes, pieces_[morsel].row_count));
    const PageRanges& ranges = relation_.ranges;
    std::vector<std::string> bounds;
    if (morsel != 0) bounds.push_back(fmt::format("ctid >= '({},0)'", morsel * ranges.pages_each));
    if (morsel + 1 < ranges.count) bounds.push_back(fmt::format("ctid < '({},0)'", (morsel + 1) * ranges.pages_each));
    relation_.snapshot->with_connection([&](Connection& connection) {
      connection.copy_rows(query(bounds), [&](std::string_view row) { rows.add(row); });
    });
  }

  const Relation& relation_;
  Spool& spool_;
  MemoryPool& memory_;
  std::vector<Column> columns_;         // Those that are selected.
  std::vector<std::size_t> positions_;  // Of each of the relation's columns among them.
  std::vector<std::string> conditions_;
  std::shared_ptr<const File> spooled_;  // If set, morsels are its pieces.
  std::vector<Piece> pieces_;
};

class Source final : public TableSource {
 public:
  Source(Relation relation, Spool& spool) : relation_(std::move(relation)), spool_(spool) {
    for (const Column& column : relation_.columns) schema_.push_back(column.field);
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return relation_.estimated_row_count; }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<Scan>(relation_, spool_, options);
  }

 private:
  Relation relation_;
  Spool& spool_;
  Schema schema_;
};

}  // namespace

std::shared_ptr<const TableSource> make_source(Relation relation, Spool& spool) {
  return std::make_shared<Source>(std::move(relation), spool);
}

}  // namespace tiercel::postgres
