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
  if (keeps(value)) return given;
  input_.columns.assign(1, given);
  cast_from(value.type()).evaluator.evaluate(input_, output_, arena);
  return output_.columns.front();
}

}  // namespace tiercel
