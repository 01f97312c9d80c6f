#include "execution/sort/sort.h"

#include "execution/batch_collection.h"
#include "execution/sort/sorted_rows.h"

namespace tiercel {
namespace {

class SortOperator final : public SortedBreaker {
 public:
  SortOperator(SortShape shape, QueryContext& context)
      : SortedBreaker(std::move(shape), RowWindow{}, context), input_(shape_.input_positions, context) {}

  std::unique_ptr<LocalSink> open_local() override { return input_.open_local(); }

  void finish() override {
    input_.finish();
    sort(input_.batches());
  }

 private:
  BatchCollection input_;
};

}  // namespace

std::unique_ptr<Breaker> make_sort(const PlanNode& node, QueryContext& context) {
  return std::make_unique<SortOperator>(SortShape(node, node.as<Sort>()->keys, context.columns), context);
}

}  // namespace tiercel
