// What a statement yields: a running query, or a few rows that are already known. It is read once, in chunks of
// whatever form the reader builds, by one thread at a time.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include "api/execution.h"
#include "tiercel/tiercel.h"

namespace tiercel {

Schema schema_of(const QueryPlan& plan);
// Of EXPLAIN.
Schema plan_schema();

struct ResultColumns {
  explicit ResultColumns(Schema fields);

  Schema schema;
  std::vector<std::string> type_names;
};

// For an arena that is kept between statements, so that one long value does not hold its memory for good.
void release_if_large(Arena& arena);

// A batch of flat columns that a plan fills, lends to a result, and fills again once that is gone. The result may go on
// any thread, and may outlive the plan.
class ReusedRows {
 public:
  ReusedRows(std::shared_ptr<MemoryPool> memory, std::shared_ptr<const ResultColumns> columns);

  bool is_lent() const { return is_lent_.load(std::memory_order_acquire); }

  const std::shared_ptr<MemoryPool> memory;
  const std::shared_ptr<const ResultColumns> columns;
  Arena arena;
  Batch batch;

 private:
  friend class Result;
  std::atomic<bool> is_lent_ = false;
};

class Result {
 public:
  using MakeBuilder = FunctionRef<std::unique_ptr<ChunkBuilder>()>;

  Result(std::shared_ptr<MemoryPool> memory, std::unique_ptr<Execution> query);
  // An empty `row` stands for no row.
  Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind, Schema schema, std::vector<Value> row = {});
  Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind, std::shared_ptr<const ResultColumns> columns,
         std::vector<Value> row);
  explicit Result(std::shared_ptr<ReusedRows> rows);

  tiercel_result_kind kind() const { return kind_; }
  const Schema& schema() const { return columns_->schema; }
  const std::string& type_name(std::size_t column) const { return columns_->type_names[column]; }
  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }
  // The rows that the statement has changed, or -1.
  std::int64_t changed_rows() const { return changed_rows_; }
  bool is_running() const { return query_ != nullptr; }

  // All of the rows, if they are known as flat columns, which saves building a chunk. They last as long as this.
  const Batch* take_flat_rows();

  // Null after the last. A call that returns null or throws frees the query's memory, so by then no chunk may still
  // point into it. Once it has thrown, it throws the same again.
  std::unique_ptr<ResultChunk> next_chunk(MakeBuilder make_builder);
  // Computes the remaining rows, for the errors that they may raise.
  void drain();

 private:
  friend Result count_result(const Database& database, std::optional<std::uint64_t> row_count);

  struct GiveBack {
    void operator()(ReusedRows* rows) const noexcept;
    std::shared_ptr<ReusedRows> owner;
  };

  std::unique_ptr<ResultChunk> take_known_rows(MakeBuilder make_builder);

  std::shared_ptr<MemoryPool> memory_;
  tiercel_result_kind kind_;
  std::shared_ptr<const ResultColumns> columns_;
  std::unique_ptr<Execution> query_;
  std::vector<Value> known_row_;
  std::int64_t changed_rows_ = -1;
  std::unique_ptr<ReusedRows, GiveBack> borrowed_;
  const Batch* flat_rows_ = nullptr;  // The borrowed ones, until they are taken.
  std::exception_ptr failure_;
};

// Of a statement that changes rows. Without a count it has no row.
Result count_result(const Database& database, std::optional<std::uint64_t> row_count);

}  // namespace tiercel
