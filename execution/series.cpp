#include "execution/series.h"

#include "execution/projector.h"
#include "types/core/date_arithmetic.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Whether the terms rise. Throws if they would go nowhere.
bool ascends(std::int64_t /*start*/, std::int64_t /*stop*/, std::int64_t step) {
  if (step == 0) throw Error(ErrorCode::kInvalidArgument, "the step of a series cannot be 0");
  return step > 0;
}

bool ascends(std::int64_t start, std::int64_t stop, const Interval& step) {
  const bool rises = step.months > 0 || step.days > 0 || step.micros > 0;
  const bool falls = step.months < 0 || step.days < 0 || step.micros < 0;
  if (!core::is_finite_timestamp(start) || !core::is_finite_timestamp(stop) || (rises && falls)) {
    throw Error(ErrorCode::kInvalidArgument, "a series takes finite timestamps, and a step whose fields have one sign");
  }
  return ascends(start, stop, std::int64_t{rises} - std::int64_t{falls});
}

// False if the next term would be out of range.
bool advance(std::int64_t& term, std::int64_t step) { return !__builtin_add_overflow(term, step, &term); }

bool advance(std::int64_t& term, const Interval& step) {
  const core::Checked<std::int64_t> next = core::add_interval(term, step, 1);
  term = next.value;
  return next.ok();
}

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
    std::size_t count = 0;
    while (count == 0) {
      context_.check_interrupt();
      if (row_ == row_count_ && !next_input()) return false;
      count = arguments_.columns[2].lane == Lane::kInterval ? generate<Interval>(rows, terms)
                                                            : generate<std::int64_t>(rows, terms);
    }
    batch.columns.clear();
    for (const std::size_t position : positions_) {
      batch.columns.push_back(position == input_batch_.columns.size()
                                  ? flat_vector(terms)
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
    return true;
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
      const bool rises = ascends(term, stop, step);
      while (term == stop ? series_.includes_stop : (term < stop) == rises) {
        if (count == kBatchRows) {
          pending_term_ = term;
          return count;
        }
        rows[count] = static_cast<RowIndex>(row_);
        terms[count++] = term;
        if (!advance(term, step)) break;
      }
    }
    return count;
  }

  BatchStream& input_;
  const Series& series_;
  QueryContext& context_;
  Projector projector_;
  std::vector<std::size_t> positions_;  // Among the input's columns, followed by the term.
  Arena input_arena_;
  Arena arena_;
  Batch input_batch_;
  Batch arguments_;
  std::size_t row_ = 0;
  std::size_t row_count_ = 0;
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
