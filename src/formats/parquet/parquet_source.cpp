#include "formats/parquet/parquet_source.h"

#include <algorithm>

#include "common/ascii.h"
#include "formats/parquet/chunk_statistics.h"
#include "formats/parquet/parquet_scan.h"
#include "formats/source_support.h"

namespace tiercel {
namespace parquet {
namespace {

void require_same_columns(const ParquetFile& first, const ParquetFile& other) {
  const auto same = [](const ColumnType& a, const ColumnType& b) {
    return equal_ignoring_case(a.name, b.name) && a.type == b.type;
  };
  const auto [ours, theirs] = std::ranges::mismatch(first.columns, other.columns, same);
  if (ours == first.columns.end() && theirs == other.columns.end()) return;
  const auto describe = [](const ParquetFile& file, auto column) {
    return column == file.columns.end() ? "no column" : fmt::format("\"{}\" {}", column->name, column->type.name());
  };
  throw Error(ErrorCode::kTypeMismatch, "Parquet file \"{}\" has {} where \"{}\" has {}", other.path,
              describe(other, theirs), first.path, describe(first, ours))
      .hint("files that are read together need the same columns in the same order");
}

// Sums up the statistics of a column's chunks.
class ColumnEstimate {
 public:
  void add(const ChunkStatistics& chunk, std::uint64_t row_count) {
    row_count_ += static_cast<double>(row_count);
    null_count_ += static_cast<double>(chunk.null_count().value_or(0));
    const auto bounds = chunk.integer_bounds();
    bounded_ = bounded_ && bounds;
    if (bounds) bounds_ = bounds_.unite(*bounds);
    // Few values in each chunk are likely the same few; many are likely new ones.
    const std::uint64_t distinct = chunk.distinct_count().value_or(row_count);
    counted_ = counted_ && chunk.distinct_count();
    const auto count = static_cast<double>(distinct);
    distinct_count_ = distinct * 8 < row_count ? std::max(distinct_count_, count) : distinct_count_ + count;
  }

  void describe(ColumnStatistics& statistics) const {
    if (row_count_ == 0) return;
    statistics.null_fraction = null_count_ / row_count_;
    if (bounded_) {
      statistics.distinct_count = std::min(distinct_count_, static_cast<double>(bounds_.span()) + 1);
    } else if (counted_) {
      statistics.distinct_count = distinct_count_;
    }
  }

 private:
  double row_count_ = 0;
  double null_count_ = 0;
  double distinct_count_ = 0;
  IntegerRange bounds_{kInt128Max, kInt128Min};
  bool bounded_ = true;
  bool counted_ = true;
};

class ParquetSource final : public TableSource {
 public:
  explicit ParquetSource(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      files_.push_back(read_footer(path));
      require_same_columns(files_.front(), files_.back());
      for (const RowGroup& group : files_.back().metadata.row_groups)
        row_count_ += static_cast<double>(group.row_count);
    }
    for (const ColumnType& column : files_.front().columns) {
      schema_.push_back({column.name.empty() ? fmt::format("C{}", schema_.size()) : column.name, column.type});
    }
    make_names_unique(schema_);
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return row_count_; }

  ColumnStatistics statistics(std::size_t column) const override {
    ColumnStatistics statistics = TableSource::statistics(column);
    ColumnEstimate estimate;
    bool nullable = false;
    for (const ParquetFile& file : files_) {
      if (!file.columns[column].unsupported.empty()) return statistics;
      nullable |= file.columns[column].optional;
      for (const RowGroup& group : file.metadata.row_groups) {
        if (group.row_count != 0) estimate.add(ChunkStatistics(file, group, column), group.row_count);
      }
    }
    statistics.facts.nullable = nullable;
    estimate.describe(statistics);
    return statistics;
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return make_parquet_scan(files_, options);
  }

 private:
  std::vector<ParquetFile> files_;
  Schema schema_;
  double row_count_ = 0;
};

}  // namespace
}  // namespace parquet

std::shared_ptr<const TableSource> open_parquet(const TableFunctionCall& call, const SourceContext& /*context*/) {
  if (!call.named_arguments.empty()) {
    throw Error(ErrorCode::kUnsupported, "read_parquet() does not support the option \"{}\"",
                call.named_arguments.front().name);
  }
  return std::make_shared<parquet::ParquetSource>(files_named_by("read_parquet", call));
}

}  // namespace tiercel
