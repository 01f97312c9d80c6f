// Casts whole vectors, as TRY_CAST does, for formats that hold values as text. One thread uses it at a time.
#pragma once

#include "expression/evaluator.h"

namespace tiercel {

class ColumnCast {
 public:
  ColumnCast(const Type& from, const Type& to, MemoryPool& memory)
      : column_(columns_.add("value", from)),
        evaluator_({make_try_cast(columns_.reference(column_), to)}, {column_}, {columns_, memory, optimizations_}) {}

  // At most kBatchRows rows. The result lasts until the arena is reset or the next call.
  Vector operator()(const Vector& values, std::size_t row_count, Arena& arena) {
    Batch output;
    evaluator_.evaluate({{values}, row_count}, output, arena);
    return output.columns.front();
  }

 private:
  ColumnTable columns_;
  ColumnId column_;
  Optimizations optimizations_;
  Evaluator evaluator_;
};

}  // namespace tiercel
