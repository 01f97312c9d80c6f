// A statement's streaming result. Rows, tables and Arrow streams all take their rows from one position in it.
#pragma once

#include <optional>

#include "python/row_values.h"
#include "python/table.h"

namespace tiercel::python {

using ConnectionHandle = std::shared_ptr<tiercel_connection>;

class Result {
 public:
  // Takes over the stream.
  Result(ConnectionHandle connection, ArrowArrayStream& stream);

  bool is_status() const { return is_status_; }
  std::int64_t changed_rows() const { return changed_rows_; }
  const Columns& columns() const;

  // Each takes up to `limit` rows, or all that remain if it is negative.
  nb::list rows(std::int64_t limit);
  Table table(std::int64_t limit);
  // A capsule with a stream, whose batches have at most that many rows.
  nb::object stream(std::int64_t batch_rows) const;

 private:
  class Position;
  class Reader;

  template <typename Consume>
  void take(std::int64_t limit, Consume consume);

  bool is_status_;
  std::int64_t changed_rows_;
  std::shared_ptr<Position> position_;  // It holds nothing of Python's, so a stream may free it on any thread.
  std::optional<std::vector<ValueMaker>> makers_;
};

}  // namespace tiercel::python
