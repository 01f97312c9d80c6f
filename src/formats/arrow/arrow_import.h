// Arrow record batches as a source of rows. Nothing here takes ownership of what it is given.
#pragma once

#include "formats/arrow/arrow_format.h"
#include "types/table_source.h"

namespace tiercel {

// Of a record batch, which is a struct. Throws kUnsupported for a type that SQL lacks.
std::vector<ArrowField> import_arrow_schema(const ArrowSchema& schema);

// The batches outlive the source. Their shapes are checked here and their values as they are scanned, by any number of
// threads; an error names the column.
std::shared_ptr<const TableSource> import_arrow_batches(const std::vector<ArrowField>& fields,
                                                        std::span<const ArrowArray> batches, MemoryPool& memory);

// Reads a stream to its end, some batches at a time, so that it may be larger than memory.
class ArrowStreamReader {
 public:
  explicit ArrowStreamReader(ArrowArrayStream& stream);
  ArrowStreamReader(const ArrowStreamReader&) = delete;
  ~ArrowStreamReader() { release_batches(); }

  const std::vector<ArrowField>& fields() const { return fields_; }
  // The next batches, with about this many rows, or none at the end. They last until the next call.
  std::span<const ArrowArray> read(std::size_t row_count);

 private:
  void check(int status) const;
  void release_batches() noexcept;

  ArrowArrayStream& stream_;
  std::vector<ArrowField> fields_;
  std::vector<ArrowArray> batches_;
  bool has_ended_ = false;
};

}  // namespace tiercel
