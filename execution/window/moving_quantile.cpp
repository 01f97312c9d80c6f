// Order statistics of frames. A wavelet matrix over the sorted values finds a frame's value of any rank.
#include "execution/window/frame_statistics.h"
#include "execution/window/second_order.h"
#include "expression/aggregate_arguments.h"
#include "functions/aggregate/held_values.h"

namespace tiercel {
namespace {

class MovingQuantile final : public WindowEvaluator {
 public:
  MovingQuantile(const WindowCall& call, WindowRows& rows, const AggregateParts& parts, const AggregateRecipe& recipe)
      : arena_(rows.context().memory),
        frames_(call, rows),
        argument_(parts.describe(&rows.context().columns)[0]),
        parameter_(parts.parameter.value_or(Value())),
        from_ranks_(recipe.from_ranks),
        held_(to_held(rows.whole(*parts.own[0]), rows.count(), argument_.layout(), arena_)),
        taken_(rows_with_values(call, rows, arena_), rows.count(), rows.context().memory),
        order_(std::vector<OrderExpression>{{parts.own[0]}}, rows),
        places_(order_.index_places(taken_.bits())) {}

  Vector evaluate(const WindowBatch& batch) const override {
    const Frames frames = frames_.find(batch);
    auto* counts = batch.arena.allocate_zeroed<RowIndex>(frames.count);
    for (const auto [begin, end] : frames.pieces()) {
      for (std::size_t i = 0; i < frames.count; ++i)
        counts[i] += taken_.count_before(end[i]) - taken_.count_before(begin[i]);
    }
    const auto row_at = [&](std::size_t frame, std::size_t rank) {
      return order_.row_at(places_.nth_value(frames, frame, static_cast<RowIndex>(rank)));
    };
    return from_ranks_({argument_, parameter_, held_, {counts, frames.count}, row_at, batch.arena});
  }

 private:
  Arena arena_;
  FrameFinder frames_;
  AggregateArgument argument_;
  Value parameter_;
  Vector (*from_ranks_)(const RankedFrames& frames);
  Vector held_;
  MarkedRows taken_;
  SecondOrder order_;
  WaveletMatrix places_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> make_moving_quantile(const WindowCall& call, WindowRows& rows) {
  const AggregateParts parts(*call.aggregate, call.arguments);
  const std::optional<AggregateRecipe> recipe = call.aggregate->choose(parts.describe(nullptr));
  if (!recipe || recipe->from_ranks == nullptr || call.distinct) return nullptr;
  return std::make_unique<MovingQuantile>(call, rows, parts, *recipe);
}

}  // namespace tiercel
