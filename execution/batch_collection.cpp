#include "execution/batch_collection.h"

#include <algorithm>
#include <numeric>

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
  explicit Local(BatchCollection& collection) : collection_(collection), arena_(collection.context_.memory) {}

  void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

  void consume(const Batch& batch) override {
    Batch copy = {.row_count = batch.row_count};
    copy.columns.reserve(collection_.positions_.size());
    for (const std::size_t position : collection_.positions_) {
      copy.columns.push_back(copy_vector(batch.columns[position], batch.row_count, arena_));
    }
    batches_.push_back({sequence_, std::move(copy)});
  }

  void close() override {
    const std::scoped_lock lock(collection_.mutex_);
    collection_.arenas_.push_back(std::move(arena_));
    std::ranges::move(batches_, std::back_inserter(collection_.unordered_));
  }

 private:
  BatchCollection& collection_;
  Arena arena_;
  std::size_t sequence_ = 0;
  std::vector<NumberedBatch> batches_;
};

BatchCollection::BatchCollection(std::vector<std::size_t> positions, QueryContext& context)
    : positions_(std::move(positions)), context_(context) {}

BatchCollection::BatchCollection(std::size_t column_count, QueryContext& context)
    : positions_(column_count), context_(context) {
  std::iota(positions_.begin(), positions_.end(), 0);
}

std::unique_ptr<LocalSink> BatchCollection::open_local() { return std::make_unique<Local>(*this); }

void BatchCollection::finish() {
  std::ranges::stable_sort(unordered_, {}, &NumberedBatch::sequence);
  batches_.reserve(unordered_.size());
  for (NumberedBatch& numbered : unordered_) {
    row_count_ += numbered.batch.row_count;
    batches_.push_back(std::move(numbered.batch));
  }
  unordered_.clear();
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
