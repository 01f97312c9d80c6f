// A sink that keeps copies of its batches in row order, to be scanned any number of times.
//
// The copies are marked stable, so the collection must last as long as the query.
#pragma once

#include <mutex>
#include <span>

#include "execution/operator.h"

namespace tiercel {

class OperatorBudget;

class BatchCollection final : public Sink {
 public:
  // Keeps the columns at `positions` of each batch, in that order.
  BatchCollection(std::vector<std::size_t> positions, QueryContext& context);
  // Keeps the first columns.
  BatchCollection(std::size_t column_count, QueryContext& context);

  // Claims the memory of the copies from the budget, and `extra_row_bytes` more for each row. Once that is refused, all
  // rows go to `overflow` instead, and the collection ends up empty. That sink must allow any number of workers.
  void overflow_into(Sink& overflow, OperatorBudget& budget, std::size_t extra_row_bytes);

  std::unique_ptr<LocalSink> open_local() override;
  void finish() override;

  // These need finish().
  std::span<const Batch> batches() const { return batches_; }
  std::uint64_t row_count() const { return row_count_; }
  // All rows of a kept column. Long strings still point into the collection.
  Vector concatenate_column(std::size_t column, const ColumnLayout& layout, Arena& arena) const;
  // For an owner that has copied the rows: frees the batches, unless its copy points to their text.
  void release_unless_text();

 private:
  class Local;
  struct NumberedBatch {
    std::size_t sequence;
    Batch batch;
  };
  // One worker's copies.
  struct Share {
    Arena arena;
    std::vector<NumberedBatch> batches;
  };

  std::unique_ptr<LocalSink> move_to_overflow(Share& share) const;

  std::vector<std::size_t> positions_;
  QueryContext& context_;
  Sink* overflow_ = nullptr;
  OperatorBudget* budget_ = nullptr;
  std::size_t extra_row_bytes_ = 0;
  std::mutex mutex_;
  std::vector<Share> shares_;  // Guarded by mutex_.
  std::vector<Batch> batches_;
  std::uint64_t row_count_ = 0;
};

// How many of `batch_count` stored batches make a morsel: few enough that every thread gets several morsels, and
// enough that a small input wakes no thread.
std::size_t batches_per_morsel(std::size_t batch_count, std::size_t thread_count);

}  // namespace tiercel
