// The rows of a result, all in memory as the engine exported them. A table never changes, so threads may share it.
#pragma once

#include <vector>

#include "python/arrow_data.h"

namespace tiercel::python {

struct Columns {
  Owned<ArrowSchema> schema;
  std::vector<std::string> names;  // Which count, rather than those in `schema`.
  std::vector<std::string> types;
};

void share_schema(const std::shared_ptr<const Columns>& columns, ArrowSchema& out);

class Table {
 public:
  Table(std::shared_ptr<const Columns> columns, std::vector<Slice> slices)
      : columns_(std::move(columns)), slices_(std::move(slices)) {}

  const Columns& columns() const { return *columns_; }
  std::int64_t row_count() const;
  Table renamed(std::vector<std::string> names) const;
  // A capsule with a new stream of all the rows.
  nb::object stream() const;

  std::string format(std::size_t column) const { return field(column).format; }
  bool has_nulls(std::size_t column) const;
  nb::list values(std::size_t column) const;
  // Of an ENUM, if the table has rows.
  nb::list labels(std::size_t column) const;

  // These fill a writable buffer that has an item for each row, without the GIL. A boolean takes a byte, a decimal
  // becomes a double, and a date or an interval 64-bit microseconds.
  void copy_values(std::size_t column, nb::handle buffer) const;
  void copy_nulls(std::size_t column, nb::handle buffer) const;

 private:
  class Reader;

  const ArrowSchema& field(std::size_t column) const;
  template <typename T, typename Fill>
  void fill(std::size_t column, nb::handle buffer, Fill fill_slice) const;

  std::shared_ptr<const Columns> columns_;
  std::vector<Slice> slices_;
};

}  // namespace tiercel::python
