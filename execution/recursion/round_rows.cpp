#include "execution/recursion/round_rows.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kLargeBufferBytes = std::size_t{1} << 20;

// Has a sink copy every string, even those of operators that a query usually keeps to its end.
class CopyingSink final : public Sink {
 public:
  explicit CopyingSink(Sink& target) : target_(target) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(target_.open_local()); }
  void finish() override { target_.finish(); }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(std::unique_ptr<LocalSink> target) : target_(std::move(target)) {}

    void begin_morsel(std::size_t sequence) override { target_->begin_morsel(sequence); }
    void consume(const Batch& batch) override {
      batch_ = batch;
      for (Vector& column : batch_.columns) column.stable = false;
      target_->consume(batch_);
    }
    void end_morsel() override { target_->end_morsel(); }
    void close() override { target_->close(); }

   private:
    std::unique_ptr<LocalSink> target_;
    Batch batch_;
  };

  Sink& target_;
};

class RoundScan final : public Source {
 public:
  RoundScan(const WorkingTable& table, const ColumnList& columns, const ColumnList& outputs, QueryContext& context)
      : table_(table), positions_(positions_of(outputs, columns)), context_(context) {
    for (const ColumnId column : outputs) layouts_.push_back(context.columns[column].layout());
  }

  std::size_t prepare() override {
    batches_ = table_.batches;
    if (batches_.empty()) return 0;
    morsel_batches_ = is_small_round(batches_) ? batches_.size()
                                               : batches_per_morsel(batches_.size(), context_.scheduler.thread_count());
    return (batches_.size() + morsel_batches_ - 1) / morsel_batches_;
  }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

 private:
  class Stream final : public MorselStream {
   public:
    explicit Stream(const RoundScan& scan) : scan_(scan), arena_(scan.context_.memory) {}

    void start(std::size_t morsel) override {
      left_ = scan_.batches_.subspan(morsel * scan_.morsel_batches_);
      left_ = left_.first(std::min(left_.size(), scan_.morsel_batches_));
    }

    bool next(Batch& batch) override {
      if (left_.empty()) return false;
      arena_.reset();
      std::size_t taken = 0;
      batch.row_count = 0;
      while (taken < left_.size() && batch.row_count + left_[taken].row_count <= kBatchRows) {
        batch.row_count += left_[taken++].row_count;
      }
      batch.columns.resize(scan_.positions_.size());
      for (std::size_t i = 0; i < batch.columns.size(); ++i) batch.columns[i] = join(left_.first(taken), i);
      left_ = left_.subspan(taken);
      return true;
    }

   private:
    Vector join(std::span<const Batch> parts, std::size_t output) {
      const std::size_t position = scan_.positions_[output];
      if (parts.size() == 1) return parts[0].columns[position];
      pieces_.clear();
      for (const Batch& part : parts) pieces_.push_back({part.columns[position], part.row_count});
      Vector joined = concatenate(pieces_, scan_.layouts_[output], arena_);
      joined.stable = false;
      return joined;
    }

    const RoundScan& scan_;
    Arena arena_;
    std::span<const Batch> left_;
    std::vector<VectorPiece> pieces_;
  };

  const WorkingTable& table_;
  std::vector<std::size_t> positions_;
  std::vector<ColumnLayout> layouts_;
  QueryContext& context_;
  std::span<const Batch> batches_;
  std::size_t morsel_batches_ = 1;
};

}  // namespace

Batch& RoundBuffer::add_batch(std::size_t row_count) {
  if (batch_count_ == batches_.size()) batches_.push_back({std::vector<Vector>(column_count_)});
  Batch& batch = batches_[batch_count_++];
  batch.row_count = row_count;
  return batch;
}

void RoundBuffer::append(const Batch& batch) {
  Batch& copy = add_batch(batch.row_count);
  for (std::size_t i = 0; i < column_count_; ++i) {
    Vector column = batch.columns[i];
    column.stable = false;
    copy.columns[i] = copy_vector(column, batch.row_count, arena_);
    copy.columns[i].stable = false;
  }
}

void RoundBuffer::append_from(FunctionRef<void(Sink&)> fill) {
  auto collection = std::make_unique<BatchCollection>(column_count_, context_);
  CopyingSink sink(*collection);
  fill(sink);
  if (is_small_round(collection->batches())) {
    for (const Batch& batch : collection->batches()) append(batch);
    return;
  }
  for (const Batch& batch : collections_.emplace_back(std::move(collection))->batches()) {
    Batch& view = add_batch(batch.row_count) = batch;
    for (Vector& column : view.columns) column.stable = false;
  }
}

void RoundBuffer::filter(std::size_t first, std::span<const std::uint8_t* const> flags) {
  batch_count_ = first;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    Batch& batch = batches_[first + i];
    const auto kept = static_cast<std::size_t>(std::count(flags[i], flags[i] + batch.row_count, 1));
    if (kept == 0) continue;
    if (kept < batch.row_count) {
      auto* mask = arena_.allocate_zeroed<std::uint64_t>(mask_words(batch.row_count));
      for (std::size_t row = 0; row < batch.row_count; ++row) {
        mask[row / 64] |= std::uint64_t{flags[i][row]} << (row % 64);
      }
      filter_batch(batch, mask, arena_);
    }
    if (Batch& place = batches_[batch_count_++]; &place != &batch) std::swap(place, batch);
  }
}

void RoundBuffer::clear() {
  batch_count_ = 0;
  collections_.clear();
  if (arena_.reserved_bytes() > kLargeBufferBytes) arena_ = Arena(context_.memory);
  arena_.reset();
}

bool RoundBuffer::is_large() const { return !collections_.empty() || arena_.reserved_bytes() > kLargeBufferBytes; }

bool is_small_round(std::span<const Batch> batches) {
  std::size_t row_count = 0;
  return std::ranges::all_of(batches, [&](const Batch& batch) {
    row_count += batch.row_count;
    return row_count <= 2 * kBatchRows;
  });
}

std::unique_ptr<Source> make_round_scan(const WorkingTable& table, const ColumnList& columns, const ColumnList& outputs,
                                        QueryContext& context) {
  return std::make_unique<RoundScan>(table, columns, outputs, context);
}

}  // namespace tiercel
