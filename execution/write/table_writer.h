#pragma once

#include "execution/operator.h"
#include "storage/table.h"

namespace tiercel {

// The sink of CREATE TABLE AS and INSERT. Workers encode row groups in parallel, and the rows keep their order.
class TableWriter : public Sink {
 public:
  // After finish(). All but the last are full, unless one morsel held up many rows behind it.
  virtual std::vector<RowGroupPtr> take_row_groups() = 0;
  virtual std::uint64_t row_count() const = 0;
};

// Batches have the columns of `schema`. A NULL in a column for which `not_null` is set throws kConstraint.
std::unique_ptr<TableWriter> make_table_writer(std::string table_name, Schema schema, std::vector<bool> not_null,
                                               const StorageContext& storage, QueryContext& context);

}  // namespace tiercel
