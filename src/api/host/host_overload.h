// One of the host's functions, and how its arguments and values cross the C interface.
#pragma once

#include <variant>

#include "api/host/callbacks.h"
#include "api/value_caster.h"
#include "formats/arrow/arrow_export.h"
#include "formats/arrow/arrow_format.h"

namespace tiercel {

// It never changes, so threads share it.
struct HostOverload {
  using Scalar = HostCallbacks<tiercel_scalar_function>;
  using Aggregate = HostCallbacks<tiercel_aggregate_function>;
  using Table = HostCallbacks<tiercel_table_function>;
  using Callbacks = std::variant<Scalar, Aggregate, Table>;

  HostOverload(std::string name, std::vector<Type> parameters, Type result, Callbacks callbacks,
               std::shared_ptr<MemoryPool> memory);

  // Names the function in what the action throws.
  auto run(const auto& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw Error(error.code(), "in {}(): {}", name, error.message()).hint(error.hint());
    }
  }

  std::string name;  // In lower case.
  std::vector<Type> parameters;
  Type result;
  Callbacks callbacks;
  std::shared_ptr<MemoryPool> memory;
  ArrowOwner<ArrowSchema> arguments_schema;
  ArrowField usual_result;  // Of values that come without a schema.
};

// One thread's way to call an overload.
class HostExchange {
 public:
  explicit HostExchange(const HostOverload& overload);

  // A vector for each parameter.
  ArrowOwner<ArrowArray> export_arguments(const Batch& arguments);
  // Of `count` rows, from 1 to kBatchRows. The vector is flat, and depends on nothing but the arena.
  Vector import_values(const ExportedColumn& given, std::size_t count, Arena& arena);

 private:
  const HostOverload& overload_;
  std::unique_ptr<ArrowBatchBuilder> builder_;  // An error drops it with its half-added rows, since TRY goes on.
  ValueCaster caster_;
};

// Value i of a flat vector in the row of the mask's set bit i, and NULL in the other rows.
Vector spread_rows(Vector values, const std::uint64_t* mask, std::size_t row_count, Arena& arena);

}  // namespace tiercel
