// Collects and sorts the rows, and prepares each call over all of them. The calls are then computed as the rows are
// read, in morsels that take no notice of partitions, so one huge partition uses all threads as many small ones do.
#include "execution/window/window.h"

#include <algorithm>

#include "execution/batch_collection.h"
#include "execution/window/rank_filter.h"
#include "execution/window/window_rows.h"
#include "functions/window/window_function.h"

namespace tiercel {
namespace {

std::unique_ptr<WindowEvaluator> make_evaluator(const WindowCall& call, WindowRows& rows) {
  if (call.aggregate) return make_frame_aggregate(call, rows);
  if (call.function->is_ranking()) return make_ranking(call, rows);
  return call.function->kind == WindowKind::kFill ? make_fill(call, rows) : make_navigation(call, rows);
}

class WindowOperator final : public Breaker {
 public:
  WindowOperator(const PlanNode& node, QueryContext& context)
      : node_(node),
        window_(*node.as<Window>()),
        columns_(node.inputs[0]->outputs),
        context_(context),
        input_(positions_of(columns_, columns_), context) {
    if (window_.rank_limit) rank_filter_.emplace(node, context);
  }

  std::unique_ptr<LocalSink> open_local() override {
    return rank_filter_ ? rank_filter_->open(input_.open_local()) : input_.open_local();
  }

  void finish() override {
    input_.finish();
    if (input_.row_count() == 0) return;
    rows_.emplace(window_, columns_, input_.batches(), input_.row_count(), context_);
    for (const ColumnId column : node_.outputs) {
      const auto output = std::ranges::find(window_.outputs, column, &WindowOutput::column);
      evaluators_.push_back(output == window_.outputs.end() ? nullptr : make_evaluator(output->call, *rows_));
    }
  }

  std::size_t prepare() override {
    morsel_rows_ = kBatchRows * batches_per_morsel(input_.row_count() / kBatchRows, context_.scheduler.thread_count());
    return (input_.row_count() + morsel_rows_ - 1) / morsel_rows_;
  }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

  void describe(Details& details) const override {
    details.emplace_back("Rows Kept", std::to_string(input_.row_count()));
  }

 private:
  class Stream final : public MorselStream {
   public:
    explicit Stream(const WindowOperator& owner) : owner_(owner), arena_(owner.context_.memory) {}

    void start(std::size_t morsel) override {
      next_row_ = morsel * owner_.morsel_rows_;
      end_row_ = std::min<std::size_t>(next_row_ + owner_.morsel_rows_, owner_.input_.row_count());
    }

    bool next(Batch& batch) override {
      if (next_row_ == end_row_) return false;
      arena_.reset();
      owner_.compute(next_row_, std::min(kBatchRows, end_row_ - next_row_), batch, arena_);
      next_row_ += batch.row_count;
      return true;
    }

   private:
    const WindowOperator& owner_;
    Arena arena_;
    std::size_t next_row_ = 0;
    std::size_t end_row_ = 0;
  };

  void compute(std::size_t first, std::size_t count, Batch& output, Arena& arena) const {
    const WindowBatch batch{static_cast<RowIndex>(first), count, rows_->partitions().runs(first, count, arena), arena};
    output.row_count = count;
    output.columns.resize(evaluators_.size());
    for (std::size_t c = 0; c < evaluators_.size(); ++c) {
      output.columns[c] = evaluators_[c] ? evaluators_[c]->evaluate(batch) : rows_->read(node_.outputs[c], batch);
    }
  }

  const PlanNode& node_;
  const Window& window_;
  const ColumnList& columns_;
  QueryContext& context_;
  BatchCollection input_;
  std::optional<RankFilter> rank_filter_;
  std::optional<WindowRows> rows_;
  std::vector<std::unique_ptr<WindowEvaluator>> evaluators_;  // For each output; null for a column of the input.
  std::size_t morsel_rows_ = 0;
};

}  // namespace

std::unique_ptr<Breaker> make_window(const PlanNode& node, QueryContext& context) {
  return std::make_unique<WindowOperator>(node, context);
}

}  // namespace tiercel
