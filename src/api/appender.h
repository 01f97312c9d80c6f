// Adds rows to one table, a value at a time or from Arrow. Each flush, and each call with Arrow data, is one INSERT
// statement of the connection. Using it counts as using its connection.
#pragma once

#include "api/connection.h"
#include "api/row_buffer.h"
#include "api/value_caster.h"
#include "binder/appends.h"
#include "formats/arrow/arrow_import.h"

namespace tiercel {

class Appender {
 public:
  // No `columns` stands for all.
  Appender(std::shared_ptr<Connection> connection, std::string_view table, std::span<const std::string> columns);

  // Each casts the next value of the row. The last three make no Value unless the cast changes something.
  void append(const Value& value);
  void append_integral(const Type& type, Int128 value);
  void append_double(double value);
  void append_string(const Type& type, std::string_view bytes);
  // It flushes when many rows wait.
  void end_row();
  // Forgets the values since the last end_row().
  void drop_row() noexcept { next_column_ = 0; }

  // The rows that waited are gone afterwards, even if it throws.
  void flush();

  // Both flush first.
  void append_arrow(const ArrowSchema& schema, const ArrowArray& batch);
  void append_arrow(ArrowArrayStream& stream);

 private:
  using SourcePtr = std::shared_ptr<const TableSource>;

  ValueCaster& next_caster();
  MemoryPool& memory() const { return *connection_->database()->memory(); }
  // One statement, which inserts `rows` and then what `more` gives, until that is null.
  void insert(SourcePtr rows, FunctionRef<SourcePtr()> more);
  void insert(SourcePtr rows);

  std::shared_ptr<Connection> connection_;  // First, since it keeps the memory pool alive.
  AppendTarget target_;
  std::vector<ValueCaster> casters_;
  RowBuffer rows_;
  Arena scratch_;
  std::size_t next_column_ = 0;
};

}  // namespace tiercel
