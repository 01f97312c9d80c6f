#include "execution/batch_collection.h"

#include <algorithm>
#include <numeric>

#include "execution/spill/budget.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class CollectionScan final : public Source {
 public:
  CollectionScan(const BatchCollection& collection, std::vector<std::size_t> positions, std::uint64_t first_row,
                 std::uint64_t end_row, QueryContext& context)
      : collection_(collection),
        positions_(std::move(positions)),
        first_row_(first_row),
        end_row_(end_row),
        context_(context) {}

  std::size_t prepare() override {
    std::uint64_t position = 0;
    for (const Batch& batch : collection_.batches()) {
      const std::uint64_t begin = std::max(position, first_row_);
      const std::uint64_t end = std::min(position + batch.row_count, end_row_);
      if (begin < end) parts_.push_back({&batch, begin - position, end - begin});
      position += batch.row_count;
    }
    parts_per_morsel_ = batches_per_morsel(parts_.size(), context_.scheduler.thread_count());
    return (parts_.size() + parts_per_morsel_ - 1) / parts_per_morsel_;
  }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

 private:
  struct Part {
    const Batch* batch;
    std::size_t first_row;
    std::size_t row_count;
  };

  class Stream final : public MorselStream {
   public:
    explicit Stream(const CollectionScan& scan) : scan_(scan), arena_(scan.context_.memory) {}

    void start(std::size_t morsel) override {
      next_ = morsel * scan_.parts_per_morsel_;
      end_ = std::min(next_ + scan_.parts_per_morsel_, scan_.parts_.size());
    }

    bool next(Batch& batch) override {
      if (next_ == end_) return false;
      const Part& part = scan_.parts_[next_++];
      arena_.reset();
      batch.row_count = part.row_count;
      batch.columns.clear();
      for (const std::size_t position : scan_.positions_) {
        batch.columns.push_back(slice(part.batch->columns[position], part.first_row, part.row_count, arena_));
      }
      return true;
    }

   private:
    const CollectionScan& scan_;
    Arena arena_;
    std::size_t next_ = 0;
    std::size_t end_ = 0;
  };

  const BatchCollection& collection_;
  std::vector<std::size_t> positions_;
  std::uint64_t first_row_;
  std::uint64_t end_row_;
  QueryContext& context_;
  std::vector<Part> parts_;
  std::size_t parts_per_morsel_ = 1;
};

}  // namespace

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

Vector BatchCollection::concatenate_column(std::size_t column, const ColumnLayout& layout, Arena& arena) const {
  std::vector<VectorPiece> pieces;
  pieces.reserve(batches_.size());
  for (const Batch& batch : batches_) pieces.push_back({batch.columns[column], batch.row_count});
  return concatenate(pieces, layout, arena);
}

std::unique_ptr<Source> BatchCollection::scan(std::vector<std::size_t> positions, std::uint64_t first_row,
                                              std::uint64_t end_row) const {
  return std::make_unique<CollectionScan>(*this, std::move(positions), first_row, end_row, context_);
}

std::size_t batches_per_morsel(std::size_t batch_count, std::size_t thread_count) {
  return std::clamp<std::size_t>(batch_count / (thread_count * 4), 4, 32);
}

}  // namespace tiercel
