// The statistics of a page or a column chunk that is being written.
#pragma once

#include <limits>

#include "formats/parquet/column_type.h"
#include "types/column_filter.h"

namespace tiercel::parquet {

// In the PLAIN encoding, without a size before them. Long strings are cut, and the upper one then raised.
struct WrittenBounds {
  std::string min;
  std::string max;
  bool is_min_exact = true;
  bool is_max_exact = true;
};

struct WrittenStatistics {
  std::optional<WrittenBounds> bounds;  // Unless there is no value but NaN, or the type has no order.
  std::uint64_t null_count = 0;
  std::optional<std::uint64_t> nan_count;
  std::optional<std::uint64_t> distinct_count;
};

// It points at the strings that it is given.
class ValueSummary {
 public:
  // The values are flat and have no NULL.
  void add_values(Vector values, std::size_t count);
  void add_nulls(std::size_t count) { null_count_ += count; }
  void add(const ValueSummary& other);

  const IntegerRange& integers() const { return integers_; }
  WrittenStatistics finish(const ColumnType& column, Arena& arena) const;

 private:
  template <typename Float>
  void add_floats(const Float* values, std::size_t count);
  void add_strings(const StringRef* values, std::size_t count);

  std::uint64_t null_count_ = 0;
  std::uint64_t nan_count_ = 0;
  IntegerRange integers_{kInt128Max, kInt128Min};
  FloatRange floats_{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
  std::optional<std::pair<StringRef, StringRef>> strings_;
};

}  // namespace tiercel::parquet
