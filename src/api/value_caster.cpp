#include "api/value_caster.h"

#include "types/vector_ops.h"

namespace tiercel {

ValueCaster::Cast::Cast(Type source, Type target, MemoryPool& memory)
    : input(columns.add("value", source)),
      evaluator({make_cast(columns.reference(input), target)}, {input}, {columns, memory, optimizations}) {}

ValueCaster::Cast& ValueCaster::cast_from(const Type& source) {
  for (const std::unique_ptr<Cast>& cast : casts_) {
    if (cast->columns[cast->input].type == source) return *cast;
  }
  return *casts_.emplace_back(std::make_unique<Cast>(source, target_, *memory_));
}

Vector ValueCaster::cast(const Value& value, Arena& arena) {
  if (value.is_null()) return null_vector(target_.full_lane());
  const Vector given = constant_vector(value, arena);
  return keeps(value) ? given : cast(given, value.type(), 1, arena);
}

Vector ValueCaster::cast(Vector values, const Type& type, std::size_t row_count, Arena& arena) {
  input_.columns.assign(1, values);
  input_.row_count = row_count;
  cast_from(type).evaluator.evaluate(input_, output_, arena);
  return output_.columns.front();
}

}  // namespace tiercel
