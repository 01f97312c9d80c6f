#include "execution/series.h"

#include "execution/projector.h"
#include "functions/series_steps.h"
#include "types/nested.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class SeriesStream final : public BatchStream {
 public:
  SeriesStream(BatchStream& input, const PlanNode& node, QueryContext& context)
      : input_(input),
        series_(*node.as<Series>()),
        context_(context),
        projector_(series_.arguments, node.inputs[0]->outputs, context),
        input_arena_(context.memory),
        arena_(context.memory) {
    ColumnList available = node.inputs[0]->outputs;
    available.push_back(series_.column);
    positions_ = positions_of(node.outputs, available);
  }

  bool next(Batch& batch) override {
    arena_.reset();
    auto* rows = arena_.allocate<RowIndex>(kBatchRows);
    auto* terms = arena_.allocate<std::int64_t>(kBatchRows);
    Vector column = flat_vector(terms);
    std::size_t count = 0;
    while (count == 0) {
      context_.check_interrupt();
      if (row_ == row_count_ && !next_input()) return false;
      if (unnests_) {
        count = take_elements(rows, column);
      } else {
        count = arguments_.columns[2].lane == Lane::kInterval ? generate<Interval>(rows, terms)
                                                              : generate<std::int64_t>(rows, terms);
      }
    }
    batch.columns.clear();
    for (const std::size_t position : positions_) {
      batch.columns.push_back(position == input_batch_.columns.size()
                                  ? column
                                  : gather(input_batch_.columns[position], rows, count, arena_));
    }
    batch.row_count = count;
    return true;
  }

 private:
  bool next_input() {
    if (!input_.next(input_batch_)) return false;
    row_ = 0;
    row_count_ = input_batch_.row_count;
    input_arena_.reset();
    projector_.project(input_batch_, arguments_, input_arena_);
    for (std::size_t i = 0; i < arguments_.columns.size(); ++i) {
      const Lane lane = series_.arguments[i]->type.full_lane();
      arguments_.columns[i] = to_lane(arguments_.columns[i], row_count_, lane, input_arena_);
    }
    if (unnests_) lists_ = unpack_lists(arguments_.columns[0], series_.arguments[0]->type, row_count_, input_arena_);
    next_element_ = 0;
    return true;
  }

  std::size_t take_elements(RowIndex* rows, Vector& elements) {
    const std::size_t first = next_element_;
    const std::size_t end = std::min(first + kBatchRows, lists_.offsets[row_count_]);
    for (; row_ < row_count_; ++row_) {
      for (const std::size_t row_end = std::min(lists_.offsets[row_ + 1], end); next_element_ < row_end;
           ++next_element_) {
        rows[next_element_ - first] = static_cast<RowIndex>(row_);
      }
      if (next_element_ < lists_.offsets[row_ + 1]) break;
    }
    elements = slice(lists_.elements, first, end - first, arena_);
    return end - first;
  }

  template <typename Step>
  std::size_t generate(RowIndex* rows, std::int64_t* terms) {
    const Vector& starts = arguments_.columns[0];
    const Vector& stops = arguments_.columns[1];
    const Vector& steps = arguments_.columns[2];
    std::size_t count = 0;
    for (; row_ < row_count_; ++row_) {
      if (!starts.is_valid(row_) || !stops.is_valid(row_) || !steps.is_valid(row_)) continue;
      std::int64_t term = std::exchange(pending_term_, std::nullopt).value_or(starts.values<std::int64_t>()[row_]);
      const std::int64_t stop = stops.values<std::int64_t>()[row_];
      const Step step = steps.values<Step>()[row_];
      const bool rises = series::ascends(term, stop, step);
      while (term == stop ? series_.includes_stop : (term < stop) == rises) {
        if (count == kBatchRows) {
          pending_term_ = term;
          return count;
        }
        rows[count] = static_cast<RowIndex>(row_);
        terms[count++] = term;
        if (!series::advance(term, step)) break;
      }
    }
    return count;
  }

  BatchStream& input_;
  const Series& series_;
  bool unnests_ = series_.arguments.size() == 1;
  QueryContext& context_;
  Projector projector_;
  std::vector<std::size_t> positions_;  // Among the input's columns, followed by the term.
  Arena input_arena_;
  Arena arena_;
  Batch input_batch_;
  Batch arguments_;
  std::size_t row_ = 0;
  std::size_t row_count_ = 0;
  ListColumn lists_;
  std::size_t next_element_ = 0;
  std::optional<std::int64_t> pending_term_;  // Of row_, if a full batch cut its sequence short.
};

class SeriesStage final : public Stage {
 public:
  SeriesStage(const PlanNode& node, QueryContext& context) : node_(node), context_(context) {}

  std::unique_ptr<BatchStream> open(BatchStream& input) override {
    return std::make_unique<SeriesStream>(input, node_, context_);
  }

 private:
  const PlanNode& node_;
  QueryContext& context_;
};

}  // namespace

std::unique_ptr<Stage> make_series(const PlanNode& node, QueryContext& context) {
  return std::make_unique<SeriesStage>(node, context);
}

}  // namespace tiercel
