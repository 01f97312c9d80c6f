#include "api/host/host_overload.h"

#include "formats/arrow/arrow_import.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

Schema fields_of(const std::vector<Type>& types) {
  Schema fields;
  for (const Type& type : types) fields.push_back({fmt::format("argument{}", fields.size() + 1), type});
  return fields;
}

}  // namespace

HostOverload::HostOverload(std::string name, std::vector<Type> parameters, Type result, Callbacks callbacks,
                           std::shared_ptr<MemoryPool> memory)
    : name(std::move(name)),
      parameters(std::move(parameters)),
      result(std::move(result)),
      callbacks(std::move(callbacks)),
      memory(std::move(memory)),
      usual_result(import_arrow_field(*export_values(this->result, {}, this->memory).schema, "")) {
  export_arrow_schema(fields_of(this->parameters), *arguments_schema.get());
}

HostExchange::HostExchange(const HostOverload& overload)
    : overload_(overload), caster_(overload.result, *overload.memory) {}

ArrowOwner<ArrowArray> HostExchange::export_arguments(const Batch& arguments) {
  std::unique_ptr<ArrowBatchBuilder> builder = std::move(builder_);
  if (!builder) builder = std::make_unique<ArrowBatchBuilder>(fields_of(overload_.parameters), overload_.memory);
  ArrowOwner<ArrowArray> batch;
  builder->append(arguments);
  builder->finish(*batch.get());
  builder_ = std::move(builder);
  return batch;
}

Vector HostExchange::import_values(const ExportedColumn& given, std::size_t count, Arena& arena) {
  if (!given.array || given.array->length != static_cast<std::int64_t>(count)) {
    throw Error(ErrorCode::kInvalidArgument, "it gave {} values for {} rows", given.array->length, count);
  }
  const ArrowField described = given.schema ? import_arrow_field(*given.schema, "") : ArrowField();
  const ArrowField& field = given.schema ? described : overload_.usual_result;
  Vector values = import_arrow_array(field, *given.array, 0, count, arena);
  const bool needs_cast = field.values.type != overload_.result;
  if (needs_cast) values = caster_.cast(values, field.values.type, count, arena);
  values = flatten(values, count, arena);
  // Numbers that reach the end of an array are never read in place, since no padding follows them.
  if (needs_cast || overload_.result.is_string()) values = copy_vector(values, count, arena);
  values.stable = false;
  return values;
}

Vector spread_rows(Vector values, const std::uint64_t* mask, std::size_t row_count, Arena& arena) {
  auto* places = arena.allocate_zeroed<RowIndex>(row_count);
  RowIndex next = 0;
  for_each_set_bit(mask, row_count, [&](std::size_t row) { places[row] = next++; });
  values = gather(values, places, row_count, arena);
  values.validity = intersect_validity(mask, values.validity, row_count, arena);
  return values;
}

}  // namespace tiercel
