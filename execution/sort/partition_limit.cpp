// LIMIT and OFFSET within each run of rows that agree in some columns, which is what a LIMIT in a correlated subquery
// becomes. One pass over the collected rows marks those to keep.
#include "execution/batch_collection.h"
#include "execution/sort/row_window.h"
#include "execution/sort/sort.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class KeptRowStream final : public MorselStream {
 public:
  KeptRowStream(const BatchCollection& rows, const std::vector<const std::uint64_t*>& masks, std::size_t column_count,
                MemoryPool& memory)
      : rows_(rows), masks_(masks), column_count_(column_count), arena_(memory) {}

  void start(std::size_t morsel) override { pending_ = morsel; }

  bool next(Batch& batch) override {
    if (!pending_) return false;
    arena_.reset();
    batch = rows_.batches()[*pending_];
    batch.columns.resize(column_count_);
    const std::uint64_t* mask = masks_[*std::exchange(pending_, std::nullopt)];
    if (count_set_bits(mask, batch.row_count) == 0) return false;
    filter_batch(batch, mask, arena_);
    return true;
  }

 private:
  const BatchCollection& rows_;
  const std::vector<const std::uint64_t*>& masks_;
  std::size_t column_count_;
  Arena arena_;
  std::optional<std::size_t> pending_;
};

// The outputs, and then the partition.
std::vector<std::size_t> collected_positions(const PlanNode& node) {
  ColumnList columns = node.outputs;
  const ColumnList& partition = node.as<Limit>()->partition;
  columns.insert(columns.end(), partition.begin(), partition.end());
  return positions_of(columns, node.inputs[0]->outputs);
}

class PartitionLimit final : public Breaker {
 public:
  PartitionLimit(const PlanNode& node, RowWindow window, QueryContext& context)
      : context_(context),
        window_(window),
        output_count_(node.outputs.size()),
        rows_(collected_positions(node), context),
        arena_(context.memory) {}

  std::unique_ptr<LocalSink> open_local() override { return rows_.open_local(); }

  void finish() override {
    rows_.finish();
    Arena scratch(context_.memory);
    const Batch* previous = nullptr;
    std::uint64_t position = 0;
    for (const Batch& batch : rows_.batches()) {
      context_.check_interrupt();
      scratch.reset();
      const std::uint64_t* continuing = rows_that_continue_a_run(batch, previous, scratch);
      auto* kept = arena_.allocate_zeroed<std::uint64_t>(mask_words(batch.row_count));
      for (std::size_t row = 0; row < batch.row_count; ++row) {
        position = test_bit(continuing, row) ? position + 1 : 0;
        if (position >= window_.first && position < window_.end) set_bit(kept, row);
      }
      masks_.push_back(kept);
      previous = &batch;
    }
  }

  std::size_t prepare() override { return masks_.size(); }
  std::unique_ptr<MorselStream> open() override {
    return std::make_unique<KeptRowStream>(rows_, masks_, output_count_, context_.memory);
  }

 private:
  const std::uint64_t* rows_that_continue_a_run(const Batch& batch, const Batch* previous, Arena& scratch) const {
    const std::size_t count = batch.row_count;
    auto* rows_before = scratch.allocate<RowIndex>(count);
    for (std::size_t row = 0; row < count; ++row) rows_before[row] = static_cast<RowIndex>(row == 0 ? 0 : row - 1);
    auto* continuing = scratch.allocate<std::uint64_t>(mask_words(count));
    auto* first_continues = scratch.allocate<std::uint64_t>(1);
    fill_mask(continuing, count);
    *first_continues = previous ? 1 : 0;
    for (std::size_t c = output_count_; c < batch.columns.size(); ++c) {
      const Vector& column = batch.columns[c];
      keep_not_distinct(column, gather(column, rows_before, count, scratch), count, continuing, scratch);
      if (!previous) continue;
      const Vector last = slice(previous->columns[c], previous->row_count - 1, 1, scratch);
      keep_not_distinct(column, last, 1, first_continues, scratch);
    }
    if (*first_continues == 0) clear_bit(continuing, 0);
    return continuing;
  }

  QueryContext& context_;
  RowWindow window_;
  std::size_t output_count_;
  BatchCollection rows_;
  Arena arena_;
  std::vector<const std::uint64_t*> masks_;  // One for each batch.
};

}  // namespace

std::unique_ptr<Breaker> make_partition_limit(const PlanNode& node, QueryContext& context) {
  const Limit& limit = *node.as<Limit>();
  return std::make_unique<PartitionLimit>(node, RowWindow::of(limit.offset, limit.count.value_or(RowWindow::kNoEnd)),
                                          context);
}

}  // namespace tiercel
