// The sinks that take the rows of an UPDATE, a DELETE or a MERGE. They change no table: a ChangeApplier does,
// afterwards.
#pragma once

#include <mutex>

#include "execution/batch_collection.h"
#include "plan/change_plan.h"
#include "storage/row_id_set.h"

namespace tiercel {

// Takes batches of one column, the row id.
class RowIdCollector final : public Sink {
 public:
  explicit RowIdCollector(MemoryPool& memory) : memory_(memory) {}

  std::unique_ptr<LocalSink> open_local() override;
  void finish() override {}

  // These need finish().
  RowIdSet& rows() { return rows_; }
  bool met_repeats() const { return arrived_ != rows_.size(); }

 private:
  class Local;

  MemoryPool& memory_;
  std::mutex mutex_;
  RowIdSet rows_;              // Guarded by mutex_.
  std::uint64_t arrived_ = 0;  // Guarded by mutex_.
};

// Takes batches of a row id and its new values, and puts them in the order of the ids. Of a repeated id it keeps the
// first row.
class UpdateCollector final : public Sink {
 public:
  // `columns` are those of the batches.
  UpdateCollector(ColumnList columns, QueryContext& context);

  std::unique_ptr<LocalSink> open_local() override { return batches_.open_local(); }
  void finish() override;

  // These need finish().
  std::span<const RowId> rows() const { return rows_; }
  std::span<const Vector> values() const { return std::span(vectors_).subspan(1); }
  bool met_repeats() const { return batches_.row_count() != rows_.size(); }

 private:
  void concatenate_columns();
  void sort_rows();

  ColumnList columns_;
  QueryContext& context_;
  BatchCollection batches_;
  // One of each for each column.
  std::vector<Arena> arenas_;
  std::vector<Vector> vectors_;
  std::span<const RowId> rows_;
};

// Hands each row of a MERGE to the sink of its action, and throws kConstraint for one whose action is kFail.
// `sink_of` is asked for each of the other routes, with the position of the route's first column.
std::unique_ptr<Sink> make_merge_router(const MergeRows& merge, FunctionRef<Sink&(RowAction, std::size_t)> sink_of,
                                        MemoryPool& memory);

}  // namespace tiercel
