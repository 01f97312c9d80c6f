// Binds the two shapes of statement that are worth a plan which outlives one execution: an INSERT of one row, and a
// SELECT of columns by an indexed key. Unlike bind(), it leaves the parameters open and uses no statistics, so what it
// gives holds for as long as the definitions do.
#pragma once

#include "binder/binder.h"

namespace tiercel {

// What the syntax alone says.
struct NarrowShape {
  std::vector<std::string> table;
  SourceSpan table_span;
  bool is_insert = false;
};
std::optional<NarrowShape> narrow_shape_of(const Statement& statement);

struct BoundRowInsert {
  struct Value {
    std::size_t column = 0;
    ExprPtr expression;  // In the column's type, and over no column. Null for a parameter.
    std::size_t parameter = 0;
  };
  std::vector<Value> values;  // One for each column, in the order in which an INSERT evaluates them.
  std::vector<EntryId> sequences;
};

struct BoundKeyLookup {
  struct KeyPart {
    std::size_t parameter = 0;
    Type type;
  };
  std::uint32_t index_id = 0;
  std::vector<KeyPart> key;  // In the order of the index.
  std::vector<std::size_t> columns;
  Schema schema;
};

// The statement has that shape, and `table` is the stored table that it names. Both give nothing if it needs more than
// a narrow plan. They may throw other errors than bind() would.
std::optional<BoundRowInsert> bind_row_insert(const Statement& statement, const Located& table,
                                              const BindContext& context);
std::optional<BoundKeyLookup> bind_key_lookup(const Statement& statement, const Located& table,
                                              const BindContext& context);

}  // namespace tiercel
