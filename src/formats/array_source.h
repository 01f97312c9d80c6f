// What the source of a file of Arrow arrays offers beyond the scan interface, for a backend that reads their buffers
// itself. It is found with dynamic_cast from a TableSource.
#pragma once

#include "common/file.h"
#include "common/file_system.h"
#include "formats/arrow/arrow_format.h"
#include "types/table_source.h"

namespace tiercel {

// Some rows of an array that needs no decoding but what its format says. Each range is large enough for the rows, and
// nothing in it has been checked.
struct StoredRows {
  const ArrowFormat* format = nullptr;
  FileRange validity;  // Empty if no row is NULL.
  FileRange values;    // Or their offsets.
  FileRange text;      // All that the offsets count in.
};

class ArraySource : public TableSource {
 public:
  virtual const std::shared_ptr<const File>& file() const = 0;
  virtual bool can_read(std::size_t column) const = 0;
  // The morsels are those of any scan.
  virtual std::size_t morsel_count() const = 0;
  virtual std::size_t morsel_row_count(std::size_t morsel) const = 0;
  // Reads the morsel's metadata. There is nothing for a column that is compressed or encoded, or that does not fit it.
  virtual std::vector<std::optional<StoredRows>> locate(std::size_t morsel,
                                                        std::span<const std::size_t> columns) const = 0;
};

}  // namespace tiercel
