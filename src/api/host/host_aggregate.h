// An aggregate of the host's, for one statement, at whose end it destroys the states that need it.
#pragma once

#include <mutex>

#include "api/host/host_overload.h"
#include "functions/aggregate/aggregate_function.h"

namespace tiercel {

// A group's state travels as 64-bit words. The first is 0 until the group has a row. A small state of plain bytes
// follows it; any other lies in a *cell*, whose address it is.
class HostAggregate final : public AccumulatorKind {
 public:
  explicit HostAggregate(const HostOverload& overload);
  HostAggregate(const HostAggregate&) = delete;
  ~HostAggregate();

  const AggregateFunction& function() const { return function_; }

 private:
  class States;
  struct alignas(16) Block {
    std::int64_t words[2];
  };
  struct alignas(16) Cell {  // The state follows it.
    Cell* next;
    bool is_initialized;
  };

  AggregateRecipe recipe(AggregateArguments arguments) const;
  void initialize(void* state) const;
  void* make_cell() const;
  // Null for a group without rows.
  void** unpack(const Vector* columns, std::size_t count, Arena& arena) const;
  Vector finish(const FinishInput& input) const;

  const HostOverload& overload_;
  const HostOverload::Aggregate& callbacks_;
  std::size_t block_count_;  // Of a state.
  bool uses_cells_;
  AggregateFunction function_;

  mutable std::mutex mutex_;
  mutable Arena cell_memory_;      // Guarded by mutex_.
  mutable Cell* cells_ = nullptr;  // Guarded by mutex_.
};

}  // namespace tiercel
