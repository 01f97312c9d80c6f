// What a writer's statistics say of some rows of a column: a chunk or a page. What is malformed, or in an order that
// is not known to be the type's, counts as not said.
#pragma once

#include "formats/parquet/column_type.h"
#include "types/table_source.h"

namespace tiercel::parquet {

class StatedBounds {
 public:
  // The column is one that can be read. The result's text points where the statistics do.
  StatedBounds(const ColumnType& column, const Statistics& stated, std::uint64_t row_count);

  ZoneVerdict judge(const ColumnFilter& filter) const;
  ZoneBounds zone() const;
  std::optional<std::uint64_t> null_count() const { return null_count_; }
  std::optional<std::uint64_t> distinct_count() const { return distinct_count_; }

 private:
  ZoneVerdict judge_values(const ColumnFilter& filter) const;

  const Type& type_;
  std::uint64_t row_count_;
  std::optional<std::uint64_t> null_count_;
  std::optional<std::uint64_t> distinct_count_;
  ZoneBounds zone_;  // Its floats leave NaN out.
  bool may_have_nan_;
};

}  // namespace tiercel::parquet
