// What a writer says of a column chunk. It may rule a row group out and it feeds estimates, but it is never passed on
// as a fact, nor taken as proof that a row passes a filter.
#pragma once

#include <optional>

#include "formats/parquet/parquet_file.h"
#include "types/column_filter.h"

namespace tiercel::parquet {

class ChunkStatistics {
 public:
  // The column is one that can be read.
  ChunkStatistics(const ParquetFile& file, const RowGroup& group, std::size_t column);

  bool rules_out(const ColumnFilter& filter) const;
  // Of the SQL values of an integral column.
  std::optional<IntegerRange> integer_bounds() const;
  std::optional<std::uint64_t> null_count() const;
  std::optional<std::uint64_t> distinct_count() const;

 private:
  bool bounds_rule_out(const ColumnFilter& filter) const;

  const ColumnType& column_;
  const Statistics& stated_;
  std::uint64_t row_count_;
  bool has_bounds_;  // In the order of the column's SQL type.
};

}  // namespace tiercel::parquet
