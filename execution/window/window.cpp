// Collects and sorts the rows, and prepares each call over all of them. The calls are then computed as the rows are
// read, in morsels that take no notice of partitions, so one huge partition uses all threads as many small ones do.
//
// Rows that do not fit are sorted by partition on disk, and each worker does the above for some whole partitions.
#include "execution/window/window.h"

#include <algorithm>

#include "execution/batch_collection.h"
#include "execution/sort/external_sort.h"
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

// Whole partitions, with the node's calls prepared over them.
class PreparedWindow {
 public:
  // As for WindowRows.
  PreparedWindow(const PlanNode& node, std::span<const Batch> batches, std::size_t row_count, QueryContext& context)
      : node_(node), rows_(*node.as<Window>(), node.inputs[0]->outputs, batches, row_count, context) {
    const std::vector<WindowOutput>& outputs = rows_.window().outputs;
    for (const ColumnId column : node.outputs) {
      const auto output = std::ranges::find(outputs, column, &WindowOutput::column);
      evaluators_.push_back(output == outputs.end() ? nullptr : make_evaluator(output->call, rows_));
    }
  }

  // The next batch of the rows [first, end), past which `first` then moves.
  bool compute(std::size_t& first, std::size_t end, Batch& output, Arena& arena) const {
    if (first == end) return false;
    arena.reset();
    const std::size_t count = std::min(kBatchRows, end - first);
    const WindowBatch batch{static_cast<RowIndex>(first), count, rows_.partitions().runs(first, count, arena), arena};
    output.row_count = count;
    output.columns.resize(evaluators_.size());
    for (std::size_t c = 0; c < evaluators_.size(); ++c) {
      output.columns[c] = evaluators_[c] ? evaluators_[c]->evaluate(batch) : rows_.read(node_.outputs[c], batch);
    }
    first += count;
    return true;
  }

 private:
  const PlanNode& node_;
  WindowRows rows_;
  std::vector<std::unique_ptr<WindowEvaluator>> evaluators_;  // For each output; null for a column of the input.
};

class SpilledWindowStream final : public MorselStream {
 public:
  SpilledWindowStream(const PlanNode& node, const ExternalSort& sort, const OperatorBudget& budget)
      : node_(node), sort_(sort), context_(budget.serial_context()), arena_(context_.memory) {}

  void start(std::size_t morsel) override try {
    piece_ = sort_.merge(morsel);
    next_row_ = 0;
    end_row_ = piece_->order().size();
    if (end_row_ == 0) return;
    Arena gathered(context_.memory);
    const Batch rows = piece_->take_in_order(gathered);
    window_.emplace(node_, std::span(&rows, 1), end_row_, context_);
  } catch (const Error& error) {
    rethrow_for_operator(error, "a window");
  }

  bool next(Batch& batch) override {
    if (window_ && window_->compute(next_row_, end_row_, batch, arena_)) {
      mark_transient(batch);
      return true;
    }
    window_.reset();
    piece_ = nullptr;
    return false;
  }

 private:
  const PlanNode& node_;
  const ExternalSort& sort_;
  QueryContext context_;
  Arena arena_;
  std::unique_ptr<MergedPiece> piece_;  // Has the window's text.
  std::optional<PreparedWindow> window_;
  std::size_t next_row_ = 0;
  std::size_t end_row_ = 0;
};

std::vector<SortColumn> partition_keys(const PlanNode& node) {
  std::vector<SortColumn> keys;
  for (const std::size_t position : positions_of(node.as<Window>()->partition, node.inputs[0]->outputs)) {
    keys.push_back({position});
  }
  return keys;
}

// Roughly what a PreparedWindow needs for a row: its columns as they came and in order, the sort, and each call's part.
std::size_t prepared_row_bytes(const PlanNode& node, const ColumnTable& columns) {
  constexpr std::size_t kAggregateRowBytes = 32;
  std::size_t bytes = 2 * row_width(layouts_of(node.inputs[0]->outputs, columns)) + RowOrder::kRowBytes;
  for (const WindowOutput& output : node.as<Window>()->outputs) bytes += output.call.aggregate ? kAggregateRowBytes : 1;
  return bytes;
}

class WindowOperator final : public Breaker {
 public:
  WindowOperator(const PlanNode& node, QueryContext& context)
      : node_(node),
        context_(context),
        budget_("a window", context, !node.as<Window>()->partition.empty()),
        external_(layouts_of(node.inputs[0]->outputs, context.columns), partition_keys(node), true,
                  prepared_row_bytes(node, context.columns), budget_),
        input_(node.inputs[0]->outputs.size(), context) {
    input_.overflow_into(external_, budget_, prepared_row_bytes(node, context.columns));
    if (node.as<Window>()->rank_limit) rank_filter_.emplace(node, context);
  }

  std::unique_ptr<LocalSink> open_local() override {
    return rank_filter_ ? rank_filter_->open(input_.open_local()) : input_.open_local();
  }

  void finish() override {
    input_.finish();
    if (input_.row_count() != 0) window_.emplace(node_, input_.batches(), input_.row_count(), context_);
    input_.release_unless_text();
  }

  std::size_t prepare() override {
    if (budget_.has_overflowed()) return external_.piece_count();
    morsel_rows_ = kBatchRows * batches_per_morsel(input_.row_count() / kBatchRows, context_.scheduler.thread_count());
    return (input_.row_count() + morsel_rows_ - 1) / morsel_rows_;
  }

  std::unique_ptr<MorselStream> open() override {
    if (budget_.has_overflowed()) return std::make_unique<SpilledWindowStream>(node_, external_, budget_);
    return std::make_unique<Stream>(*this);
  }

  void describe(Details& details) const override {
    if (budget_.has_overflowed()) return describe_spill(budget_.spilled_bytes(), details);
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

    bool next(Batch& batch) override { return owner_.window_->compute(next_row_, end_row_, batch, arena_); }

   private:
    const WindowOperator& owner_;
    Arena arena_;
    std::size_t next_row_ = 0;
    std::size_t end_row_ = 0;
  };

  const PlanNode& node_;
  QueryContext& context_;
  OperatorBudget budget_;
  ExternalSort external_;
  BatchCollection input_;
  std::optional<RankFilter> rank_filter_;
  std::optional<PreparedWindow> window_;
  std::size_t morsel_rows_ = 0;
};

}  // namespace

std::unique_ptr<Breaker> make_window(const PlanNode& node, QueryContext& context) {
  return std::make_unique<WindowOperator>(node, context);
}

}  // namespace tiercel
