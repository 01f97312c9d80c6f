#include "execution/filter.h"

#include "types/vector_ops.h"

namespace tiercel {
namespace {

class FilterStream final : public BatchStream {
 public:
  FilterStream(BatchStream& input, const PlanNode& node, const ExprPtr& condition, QueryContext& context)
      : input_(input),
        context_(context),
        predicate_(condition, node.inputs[0]->outputs, context.evaluation()),
        positions_(positions_of(node.outputs, node.inputs[0]->outputs)),
        arena_(context.memory) {}

  bool next(Batch& batch) override {
    while (input_.next(input_batch_)) {
      arena_.reset();
      const std::size_t row_count = input_batch_.row_count;
      auto* mask = arena_.allocate<std::uint64_t>(mask_words(row_count));
      fill_mask(mask, row_count);
      predicate_.narrow(input_batch_, mask, arena_);
      if (count_set_bits(mask, row_count) == 0) {
        context_.check_interrupt();
        continue;
      }
      batch.columns.clear();
      for (const std::size_t position : positions_) batch.columns.push_back(input_batch_.columns[position]);
      batch.row_count = row_count;
      filter_batch(batch, mask, arena_);
      return true;
    }
    return false;
  }

 private:
  BatchStream& input_;
  QueryContext& context_;
  Predicate predicate_;
  std::vector<std::size_t> positions_;
  Arena arena_;
  Batch input_batch_;
};

class FilterStage final : public Stage {
 public:
  FilterStage(const PlanNode& node, QueryContext& context)
      : node_(node), context_(context), condition_(make_and(node.as<Filter>()->conditions)) {}

  std::unique_ptr<BatchStream> open(BatchStream& input) override {
    return std::make_unique<FilterStream>(input, node_, condition_, context_);
  }

 private:
  const PlanNode& node_;
  QueryContext& context_;
  ExprPtr condition_;
};

}  // namespace

std::unique_ptr<Stage> make_filter(const PlanNode& node, QueryContext& context) {
  return std::make_unique<FilterStage>(node, context);
}

}  // namespace tiercel
