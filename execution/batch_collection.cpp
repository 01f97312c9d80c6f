#include "execution/batch_collection.h"

#include <algorithm>
#include <numeric>

#include "execution/spill/budget.h"
#include "types/vector_ops.h"

namespace tiercel {

class BatchCollection::Local final : public LocalSink {
 public:
  explicit Local(BatchCollection& collection) : collection_(collection), share_{Arena(collection.context_.memory)} {}

  void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

  void consume(const Batch& batch) override {
    Batch kept = {.row_count = batch.row_count};
    kept.columns.reserve(collection_.positions_.size());
    for (const std::size_t position : collection_.positions_) kept.columns.push_back(batch.columns[position]);
    if (overflow_) {
      overflow_->begin_morsel(sequence_);
      return overflow_->consume(kept);
    }
    const std::size_t bytes_before = share_.arena.reserved_bytes();
    for (Vector& column : kept.columns) column = copy_vector(column, batch.row_count, share_.arena);
    share_.batches.push_back({sequence_, std::move(kept)});
    const std::size_t bytes = share_.arena.reserved_bytes() - bytes_before + sizeof(NumberedBatch) +
                              collection_.positions_.size() * sizeof(Vector) +
                              batch.row_count * collection_.extra_row_bytes_;
    if (collection_.budget_ && !collection_.budget_->claim(bytes)) overflow_ = collection_.move_to_overflow(share_);
  }

  void close() override {
    if (overflow_) return std::exchange(overflow_, nullptr)->close();
    const std::scoped_lock lock(collection_.mutex_);
    collection_.shares_.push_back(std::move(share_));
  }

 private:
  BatchCollection& collection_;
  Share share_;
  std::size_t sequence_ = 0;
  std::unique_ptr<LocalSink> overflow_;
};

BatchCollection::BatchCollection(std::vector<std::size_t> positions, QueryContext& context)
    : positions_(std::move(positions)), context_(context) {}

BatchCollection::BatchCollection(std::size_t column_count, QueryContext& context)
    : positions_(column_count), context_(context) {
  std::iota(positions_.begin(), positions_.end(), 0);
}

std::unique_ptr<LocalSink> BatchCollection::open_local() { return std::make_unique<Local>(*this); }

void BatchCollection::overflow_into(Sink& overflow, OperatorBudget& budget, std::size_t extra_row_bytes) {
  overflow_ = &overflow;
  budget_ = &budget;
  extra_row_bytes_ = extra_row_bytes;
}

std::unique_ptr<LocalSink> BatchCollection::move_to_overflow(Share& share) const {
  std::unique_ptr<LocalSink> local = overflow_->open_local();
  for (NumberedBatch& numbered : share.batches) {
    context_.check_interrupt();
    mark_transient(numbered.batch);
    local->begin_morsel(numbered.sequence);
    local->consume(numbered.batch);
  }
  share = {Arena(context_.memory)};
  return local;
}

void BatchCollection::finish() {
  if (budget_ != nullptr && budget_->has_overflowed()) {
    context_.scheduler.parallel_for(shares_.size(),
                                    [&](std::size_t i, std::size_t) { move_to_overflow(shares_[i])->close(); });
    budget_->keep_only(0);
    return overflow_->finish();
  }
  std::vector<NumberedBatch> all;
  for (Share& share : shares_) {
    std::ranges::move(share.batches, std::back_inserter(all));
    share.batches.clear();
  }
  std::ranges::stable_sort(all, {}, &NumberedBatch::sequence);
  batches_.reserve(all.size());
  for (NumberedBatch& numbered : all) {
    row_count_ += numbered.batch.row_count;
    batches_.push_back(std::move(numbered.batch));
  }
}

void BatchCollection::release_unless_text() {
  const auto has_text = [](const Batch& batch) {
    return std::ranges::count(batch.columns, Lane::kString, &Vector::lane) != 0;
  };
  if (std::ranges::any_of(batches_, has_text)) return;
  batches_.clear();
  shares_.clear();
}

Vector BatchCollection::concatenate_column(std::size_t column, const ColumnLayout& layout, Arena& arena) const {
  std::vector<VectorPiece> pieces;
  pieces.reserve(batches_.size());
  for (const Batch& batch : batches_) pieces.push_back({batch.columns[column], batch.row_count});
  return concatenate(pieces, layout, arena);
}

std::size_t batches_per_morsel(std::size_t batch_count, std::size_t thread_count) {
  return std::clamp<std::size_t>(batch_count / (thread_count * 4), 4, 32);
}

}  // namespace tiercel
