// What a statement yields: a running query, or at most one row that is already known. It is read once, in chunks of
// whatever form the reader builds, by one thread at a time.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "api/execution.h"
#include "tiercel/tiercel.h"

namespace tiercel {

class Result {
 public:
  using MakeBuilder = FunctionRef<std::unique_ptr<ChunkBuilder>()>;

  Result(std::shared_ptr<MemoryPool> memory, std::unique_ptr<Execution> query);
  // An empty `row` stands for no row.
  Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind, Schema schema, std::vector<Value> row = {});

  tiercel_result_kind kind() const { return kind_; }
  const Schema& schema() const { return schema_; }
  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }

  // Null after the last. A call that returns null or throws frees the query's memory, so by then no chunk may still
  // point into it. Once it has thrown, it throws the same again.
  std::unique_ptr<ResultChunk> next_chunk(MakeBuilder make_builder);
  // Computes the remaining rows, for the errors that they may raise.
  void drain();

 private:
  std::unique_ptr<ResultChunk> take_known_row(MakeBuilder make_builder);

  std::shared_ptr<MemoryPool> memory_;
  tiercel_result_kind kind_;
  Schema schema_;
  std::unique_ptr<Execution> query_;
  std::vector<Value> known_row_;
  std::exception_ptr failure_;
};

}  // namespace tiercel
