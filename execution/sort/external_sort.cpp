#include "execution/sort/external_sort.h"

#include <numeric>

#include "execution/sort/row_order.h"
#include "types/vector_ops.h"

namespace tiercel {

class ExternalSort::Local final : public LocalSink {
 public:
  explicit Local(ExternalSort& sort)
      : sort_(sort),
        context_(sort.budget_.serial_context()),
        buffer_(sort.shape_.layouts, context_.memory),
        writer_(sort.budget_.writer()),
        scratch_(context_.memory) {}

  void begin_morsel(std::size_t sequence) override { morsel_ = static_cast<std::int64_t>(sequence); }

  void consume(const Batch& batch) override {
    scratch_.reset();
    auto* ordinals = scratch_.allocate<std::int64_t>(batch.row_count);
    std::iota(ordinals, ordinals + batch.row_count, next_ordinal_);
    next_ordinal_ += static_cast<std::int64_t>(batch.row_count);
    numbered_ = batch;
    numbered_.columns.push_back(constant_vector(Value::bigint(morsel_), scratch_));
    numbered_.columns.push_back(flat_vector(ordinals));
    const std::size_t capacity_bytes = buffer_.row_count() == 0 ? sort_.budget_.worker_bytes() : 0;
    if (buffer_.fill(numbered_, capacity_bytes, RowOrder::kRowBytes, scratch_)) write_run();
  }

  void close() override {
    if (buffer_.row_count() != 0) write_run();
    writer_.flush();
  }

 private:
  void write_run() {
    const Batch rows = buffer_.rows();
    // The ordinals ascend already.
    const auto keys = std::span(sort_.shape_.keys).first(sort_.shape_.keys.size() - RunShape::kOrdinalCount);
    Arena arena(context_.memory);
    const RowIndex* order = RowOrder(rows.columns, keys, rows.row_count, context_).rows(0, rows.row_count, arena);
    sort_.runs_->write(sort_.run_count_++, rows, {order, rows.row_count}, buffer_.text_bytes(), true, writer_);
    buffer_.clear();
  }

  ExternalSort& sort_;
  QueryContext context_;
  ColumnBuffer buffer_;
  TempWriter writer_;
  Arena scratch_;
  Batch numbered_;
  std::int64_t morsel_ = 0;
  std::int64_t next_ordinal_ = 0;
};

std::unique_ptr<LocalSink> ExternalSort::open_local() {
  std::call_once(started_, [this] { runs_ = std::make_unique<SortedRuns>(shape_, budget_); });
  return std::make_unique<Local>(*this);
}

void ExternalSort::finish() {
  while (true) {
    const std::size_t piece_bytes = budget_.worker_bytes();
    MergePlan plan = runs_->plan(run_count_, piece_bytes, keeps_ties_);
    if (plan.overlap_bytes <= piece_bytes / 2 || run_count_ <= 2) {
      pieces_ = std::move(plan.pieces);
      return;
    }
    merge_groups(std::max<std::size_t>(piece_bytes / 4 / runs_->largest_page_bytes(), 2), piece_bytes);
  }
}

void ExternalSort::merge_groups(std::size_t group_size, std::size_t piece_bytes) {
  const MergePlan plan = runs_->plan(group_size, piece_bytes, false);
  auto longer_runs = std::make_unique<SortedRuns>(shape_, budget_);
  budget_.context().scheduler.parallel_for(plan.pieces.size(), [&](std::size_t task, std::size_t /*worker*/) {
    const RunPiece& piece = plan.pieces[task];
    const MergedPiece merged(*runs_, piece, false);
    TempWriter writer = budget_.writer();
    longer_runs->write(piece.group, merged.rows(), merged.order(), merged.text_bytes(), !piece.high, writer);
    writer.flush();
  });
  runs_ = std::move(longer_runs);
  run_count_ = (run_count_ + group_size - 1) / group_size;
}

std::unique_ptr<MergedPiece> ExternalSort::merge(std::size_t piece) const {
  return std::make_unique<MergedPiece>(*runs_, pieces_[piece], keeps_ties_);
}

}  // namespace tiercel
