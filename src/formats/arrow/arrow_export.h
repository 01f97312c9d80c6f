// Results as Arrow record batches, in the types that DuckDB exports. Whatever is exported owns its memory: it may
// outlive the database, and a child may be moved out and released alone.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tiercel/arrow_owner.hpp"
#include "types/value.h"
#include "types/vector.h"

namespace tiercel {

// Fills `out` with a struct that has one nullable child for each field. The caller releases it.
void export_arrow_schema(const Schema& schema, ArrowSchema& out);

struct ExportedColumn {
  ArrowOwner<ArrowSchema> schema;
  ArrowOwner<ArrowArray> array;
};
// A few values of one type, as an array that is in no record batch.
ExportedColumn export_values(const Type& type, std::span<const Value> values, std::shared_ptr<MemoryPool> memory);

// Gathers batches into one record batch at a time. It is used by one thread at a time.
class ArrowBatchBuilder {
 public:
  ArrowBatchBuilder(const Schema& schema, std::shared_ptr<MemoryPool> memory);
  ~ArrowBatchBuilder();

  // Copies the rows, which may be in any form and lane.
  void append(const Batch& batch);

  // Both are of the rows appended since the last finish().
  std::size_t row_count() const { return row_count_; }
  std::size_t size_bytes() const;

  // Moves those rows into `out`, which the caller releases, and starts afresh.
  void finish(ArrowArray& out);

 private:
  class Column;

  std::shared_ptr<MemoryPool> memory_;
  Arena scratch_;
  std::vector<Column> columns_;
  std::size_t row_count_ = 0;
  std::size_t expected_row_count_ = 0;  // What buffers are sized for: a guess from the record batch before.
};

}  // namespace tiercel
