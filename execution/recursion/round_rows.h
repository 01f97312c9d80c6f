// The rows of a recursion's latest rounds, and scans of them.
//
// Earlier rounds are freed while the query runs. So these rows point at nothing outside their buffer, and are never
// marked stable.
#pragma once

#include <span>

#include "execution/batch_collection.h"

namespace tiercel {

// What a scan reads when it is next prepared.
struct WorkingTable {
  std::span<const Batch> batches;
};

// Once it has been filled and cleared, small batches cost it no allocation.
class RoundBuffer {
 public:
  RoundBuffer(std::size_t column_count, QueryContext& context)
      : column_count_(column_count), context_(context), arena_(context.memory) {}

  void append(const Batch& batch);
  // Appends, in order, the rows that `fill` has any number of workers send to a sink. It must finish the sink.
  void append_from(FunctionRef<void(Sink&)> fill);
  // Keeps the rows of each batch from `first` on whose flag is set. `flags` has an array for each of them.
  void filter(std::size_t first, std::span<const std::uint8_t* const> flags);
  void clear();

  // Valid until the next change.
  std::span<const Batch> batches() const { return {batches_.data(), batch_count_}; }
  bool is_large() const;

 private:
  Batch& add_batch(std::size_t row_count);

  std::size_t column_count_;
  QueryContext& context_;
  Arena arena_;
  std::vector<std::unique_ptr<BatchCollection>> collections_;
  std::vector<Batch> batches_;  // Those from batch_count_ on are spare.
  std::size_t batch_count_ = 0;
};

// Whether the rows are too few to be worth a second thread. A scan of them has at most one morsel.
bool is_small_round(std::span<const Batch> batches);

// Yields `outputs` of a table that has `columns`, with small batches joined. It may be prepared any number of times,
// and its streams stay usable.
std::unique_ptr<Source> make_round_scan(const WorkingTable& table, const ColumnList& columns, const ColumnList& outputs,
                                        QueryContext& context);

}  // namespace tiercel
