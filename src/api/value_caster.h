// Casts single values to one type, as SQL's CAST does. It compiles once for each type that it meets, and one thread
// uses it at a time.
#pragma once

#include "expression/evaluator.h"

namespace tiercel {

class ValueCaster {
 public:
  ValueCaster(Type target, MemoryPool& memory)
      : target_(target), range_(target.is_integer() ? target.range() : IntegerRange{1, 0}), memory_(&memory) {}

  const Type& target() const { return target_; }
  // Whether the cast of an integral value is the same number.
  bool keeps(const Type& type, Int128 value) const {
    return type == target_ || (type.is_integer() && range_.contains(value));
  }
  bool keeps(const Value& value) const {
    return value.type().is_integral() ? keeps(value.type(), value.as_integral()) : value.type() == target_;
  }

  // One row, which lasts until the arena is reset or the next call.
  Vector cast(const Value& value, Arena& arena);
  // The same for up to kBatchRows rows.
  Vector cast(Vector values, const Type& type, std::size_t row_count, Arena& arena);

 private:
  struct Cast {
    Cast(Type source, Type target, MemoryPool& memory);

    ColumnTable columns;
    ColumnId input;
    Optimizations optimizations;
    Evaluator evaluator;
  };

  Cast& cast_from(const Type& source);

  Type target_;
  IntegerRange range_;  // Empty unless the target is an integer.
  MemoryPool* memory_;
  std::vector<std::unique_ptr<Cast>> casts_;
  Batch input_;
  Batch output_;
};

}  // namespace tiercel
