// How a column of each SQL type is stored, and the values that it is stored as.
#pragma once

#include "formats/file_writer.h"
#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

class WrittenColumn {
 public:
  // The field outlives this. Throws kUnsupported for a type that cannot be written.
  explicit WrittenColumn(const Field& field);

  const SchemaElement& element() const { return element_; }
  // As a reader will see it.
  const ColumnType& stored() const { return stored_; }

  // One column of the batches, end to end, as values of the stored type. Throws kOutOfRange for one that does not fit.
  Vector collect(std::span<const Batch> batches, std::size_t column, std::size_t row_count, Arena& arena) const;

 private:
  Vector labels_of(Vector positions, std::size_t row_count, Arena& arena) const;
  Vector as_decimals(Vector integers, std::size_t row_count, Arena& arena) const;

  const Field* field_;
  SchemaElement element_;
  ColumnType stored_;
};

}  // namespace tiercel::parquet
