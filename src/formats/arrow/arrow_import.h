// Arrays, record batches and streams of the C data interface, as vectors and as sources of rows. Shapes are checked as
// they are taken, and values as they are read, by any number of threads; an error names the column.
#pragma once

#include <deque>

#include "formats/arrow/arrow_encodings.h"
#include "formats/piece_source.h"
#include "tiercel/arrow_owner.hpp"

namespace tiercel {

// Both throw kUnsupported for a type that SQL lacks. A record batch is a struct.
ArrowField import_arrow_field(const ArrowSchema& schema, const std::string& name);
std::vector<ArrowField> import_arrow_schema(const ArrowSchema& schema);
// With names that do not repeat.
Schema sql_schema_of(const std::vector<ArrowField>& fields);

// Rows [first, first + count) of an array that is read only once. The vector may point into it.
Vector import_arrow_array(const ArrowField& field, const ArrowArray& array, std::size_t first, std::size_t count,
                          Arena& arena);

class ArrowBatches {
 public:
  ArrowBatches(std::vector<ArrowField> fields, std::shared_ptr<MemoryPool> memory)
      : fields_(std::move(fields)), memory_(std::move(memory)), arena_(*memory_) {}

  // The first must outlive this object.
  void add(const ArrowArray& batch);
  void add(ArrowOwner<ArrowArray> batch) { add(*owned_.emplace_back(std::move(batch))); }

  const std::vector<ArrowField>& fields() const { return fields_; }
  std::span<const std::size_t> row_counts() const { return row_counts_; }
  std::size_t row_count() const { return row_count_; }
  // Roughly what the rows take in Arrow's buffers.
  std::size_t size_bytes() const { return size_bytes_; }

  Vector read(const PieceRows& rows, std::size_t position, Arena& arena) const;

 private:
  struct Column {
    const ArrowArray* array;
    std::size_t first;  // The batch's own offset.
    ArrowDictionary dictionary;
  };

  void check_batch(const ArrowArray& batch);
  Column import_column(const ArrowArray& batch, std::size_t position);

  std::vector<ArrowField> fields_;
  std::shared_ptr<MemoryPool> memory_;
  Arena arena_;
  std::deque<ArrowOwner<ArrowArray>> owned_;
  std::vector<Column> columns_;  // Batch after batch.
  std::vector<std::size_t> row_counts_;
  std::size_t row_count_ = 0;
  std::size_t size_bytes_ = 0;
};

std::shared_ptr<const TableSource> make_arrow_source(std::shared_ptr<const ArrowBatches> batches);

// Reads a stream to its end, some batches at a time, so that it may be larger than memory. The stream outlives it.
class ArrowStreamReader {
 public:
  ArrowStreamReader(ArrowArrayStream& stream, std::shared_ptr<MemoryPool> memory);

  const std::vector<ArrowField>& fields() const { return fields_; }
  bool has_ended() const { return has_ended_; }
  // The next batches, with about this many rows, or fewer if they are wide.
  std::shared_ptr<const ArrowBatches> read(std::size_t row_count);
  std::shared_ptr<const ArrowBatches> read_all();

 private:
  void read_one(ArrowBatches& batches);
  void check(int status) const;

  ArrowArrayStream& stream_;
  std::shared_ptr<MemoryPool> memory_;
  std::vector<ArrowField> fields_;
  bool has_ended_ = false;
};

}  // namespace tiercel
