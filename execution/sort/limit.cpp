// LIMIT and OFFSET. Workers collect rows until the morsels up to some point are known to hold enough.
#include <atomic>
#include <map>
#include <numeric>

#include "execution/sort/row_window.h"
#include "execution/sort/sort.h"
#include "execution/spill/spillable_rows.h"

namespace tiercel {
namespace {

// Finds the first morsel by which the wanted number of rows has been reached. It can only move to an earlier
// one, as the morsels before it yield more rows.
class MorselCutoff {
 public:
  explicit MorselCutoff(std::uint64_t wanted_rows) : wanted_rows_(wanted_rows), cutoff_(wanted_rows == 0 ? 0 : kNone) {}

  bool reached() const { return cutoff_.load(std::memory_order_relaxed) != kNone; }
  // Whether no further row of the morsel can matter.
  bool reached_by(std::size_t sequence) const { return cutoff_.load(std::memory_order_relaxed) <= sequence; }

  void add_rows(std::size_t sequence, std::size_t row_count) {
    const std::scoped_lock lock(mutex_);
    rows_by_morsel_[sequence] += row_count;
    total_rows_ += row_count;
    if (total_rows_ < wanted_rows_) return;
    auto last = std::prev(rows_by_morsel_.end());
    while (total_rows_ - last->second >= wanted_rows_) {
      total_rows_ -= last->second;
      rows_by_morsel_.erase(last--);
    }
    cutoff_.store(last->first, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  std::uint64_t wanted_rows_;
  std::atomic<std::size_t> cutoff_;
  std::mutex mutex_;
  std::map<std::size_t, std::uint64_t> rows_by_morsel_;  // Guarded by mutex_, as is their sum.
  std::uint64_t total_rows_ = 0;
};

class LimitLocal final : public LocalSink {
 public:
  LimitLocal(std::unique_ptr<LocalSink> collector, MorselCutoff& cutoff)
      : collector_(std::move(collector)), cutoff_(cutoff) {}

  bool satisfied() const { return cutoff_.reached_by(sequence_); }

  void begin_morsel(std::size_t sequence) override {
    sequence_ = sequence;
    collector_->begin_morsel(sequence);
  }

  void consume(const Batch& batch) override {
    if (satisfied()) return;
    collector_->consume(batch);
    cutoff_.add_rows(sequence_, batch.row_count);
  }

  void end_morsel() override { collector_->end_morsel(); }
  void close() override { collector_->close(); }

 private:
  std::unique_ptr<LocalSink> collector_;
  MorselCutoff& cutoff_;
  std::size_t sequence_ = 0;
};

class LimitOperator final : public Breaker {
 public:
  LimitOperator(const PlanNode& node, RowWindow window, QueryContext& context)
      : rows_(positions_of(node.outputs, node.inputs[0]->outputs), "a LIMIT", context),
        cutoff_(window.empty() ? 0 : window.end) {
    std::vector<std::size_t> every_column(node.outputs.size());
    std::iota(every_column.begin(), every_column.end(), 0);
    scan_ = rows_.scan(std::move(every_column), window.first, window.end);
  }

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<LimitLocal>(rows_.open_local(), cutoff_); }
  bool satisfied() const override { return cutoff_.reached(); }
  bool satisfied_by(const LocalSink& local) const override { return static_cast<const LimitLocal&>(local).satisfied(); }
  void finish() override { rows_.finish(); }

  std::size_t prepare() override { return scan_->prepare(); }
  std::unique_ptr<MorselStream> open() override { return scan_->open(); }
  void describe(Details& details) const override { rows_.describe(details); }

 private:
  SpillableRows rows_;
  MorselCutoff cutoff_;
  std::unique_ptr<Source> scan_;
};

}  // namespace

std::unique_ptr<Breaker> make_limit(const PlanNode& node, QueryContext& context) {
  const Limit& limit = *node.as<Limit>();
  return std::make_unique<LimitOperator>(node, RowWindow::of(limit.offset, limit.count.value_or(RowWindow::kNoEnd)),
                                         context);
}

}  // namespace tiercel
