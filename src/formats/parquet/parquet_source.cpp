#include "formats/parquet/parquet_source.h"

#include <algorithm>

#include "formats/option_values.h"
#include "formats/parquet/parquet_scan.h"
#include "formats/parquet/stated_bounds.h"
#include "formats/source_support.h"

namespace tiercel {
namespace parquet {
namespace {

// Sums up the statistics of a column's chunks.
class ColumnSummary {
 public:
  void add(const StatedBounds& chunk, std::uint64_t row_count) {
    const ZoneBounds zone = chunk.zone();
    row_count_ += static_cast<double>(row_count);
    null_count_ += static_cast<double>(chunk.null_count().value_or(0));
    nullable_ |= zone.may_have_null;
    if (!zone.may_have_value) return;
    bounded_ &= zone.is_bounded;
    if (zone.is_bounded) bounds_ = bounds_.unite(zone.integers);
    // Few values in each chunk are likely the same few; many are likely new ones.
    const std::uint64_t distinct = chunk.distinct_count().value_or(row_count);
    counted_ = counted_ && chunk.distinct_count();
    const auto count = static_cast<double>(distinct);
    distinct_count_ = distinct * 8 < row_count ? std::max(distinct_count_, count) : distinct_count_ + count;
  }

  void describe(const Type& type, ColumnStatistics& statistics) const {
    if (row_count_ == 0) return;
    statistics.facts.nullable = nullable_;
    statistics.null_fraction = null_count_ / row_count_;
    if (type.is_integral() && bounded_ && !bounds_.empty()) {
      statistics.facts.range = bounds_;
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
  bool nullable_ = false;
  bool bounded_ = true;
  bool counted_ = true;
};

// The facts that it gives come from the file's statistics, and its scans check every value that they decode by them.
class ParquetSource final : public TableSource {
 public:
  ParquetSource(ParquetFile file, bool numbers_rows) : file_(std::move(file)) {
    for (const RowGroup& group : file_.metadata.row_groups) row_count_ += group.row_count;
    for (const ColumnType& column : file_.columns) {
      schema_.push_back({column.name.empty() ? fmt::format("C{}", schema_.size()) : column.name, column.type});
    }
    if (numbers_rows) schema_.push_back({"file_row_number", TypeId::kBigInt});
    make_names_unique(schema_);
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(row_count_); }
  std::optional<std::uint64_t> exact_row_count() const override { return row_count_; }

  ColumnStatistics statistics(std::size_t position) const override {
    if (position == file_.columns.size()) {
      return {.facts = {.range = {0, row_count_}, .nullable = false}, .unique = true, .ascending = true};
    }
    ColumnStatistics statistics = TableSource::statistics(position);
    const ColumnType& column = file_.columns[position];
    if (!column.unsupported.empty()) return statistics;
    ColumnSummary summary;
    for (const RowGroup& group : file_.metadata.row_groups) {
      if (group.row_count != 0)
        summary.add({column, group.chunks[column.leaf].statistics, group.row_count}, group.row_count);
    }
    summary.describe(column.type, statistics);
    return statistics;
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    std::map<std::size_t, ColumnType> columns;
    for (const std::size_t position : options.columns) {
      if (position == file_.columns.size()) continue;
      ColumnType& column = columns[position] = file_.columns[position];
      require_supported(column);
      const ValueFacts facts = statistics(position).facts;
      column.range = facts.range;
      column.nullable = facts.nullable;
    }
    return make_parquet_scan(file_, std::move(columns), *options.memory);
  }

 private:
  void require_supported(const ColumnType& column) const {
    if (column.unsupported.empty()) return;
    throw Error(ErrorCode::kUnsupported, "column \"{}\" of Parquet file \"{}\" is {}, which is not supported",
                column.name, file_.file->path(), column.unsupported)
        .hint("the other columns can be read by selecting them");
  }

  ParquetFile file_;
  Schema schema_;
  std::uint64_t row_count_ = 0;
};

}  // namespace
}  // namespace parquet

std::shared_ptr<const TableSource> open_parquet_file(const FileRequest& request) {
  bool binary_as_string = false;
  bool numbers_rows = false;
  bool ignores_statistics = false;
  for (const NamedArgument& option : request.options) {
    if (option.name == "binary_as_string") {
      binary_as_string = option_boolean(option);
    } else if (option.name == "file_row_number") {
      numbers_rows = option_boolean(option);
    } else if (option.name == "ignore_statistics") {
      ignores_statistics = option_boolean(option);
    } else {
      throw Error(ErrorCode::kUnsupported, "read_parquet() does not support the option \"{}\"", option.name);
    }
  }
  parquet::ParquetFile file = parquet::read_footer(request.file, binary_as_string);
  for (parquet::ColumnType& column : file.columns) {
    if (ignores_statistics) column.trusts_bounds = column.trusts_signed_bounds = column.trusts_null_count = false;
  }
  return std::make_shared<parquet::ParquetSource>(std::move(file), numbers_rows);
}

}  // namespace tiercel
