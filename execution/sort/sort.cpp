#include "execution/sort/sort.h"

#include "execution/batch_collection.h"
#include "execution/sort/external_sort.h"
#include "execution/sort/sorted_rows.h"

namespace tiercel {
namespace {

class MergeStream final : public MorselStream {
 public:
  MergeStream(const ExternalSort& sort, std::size_t column_count, MemoryPool& memory)
      : sort_(sort), column_count_(column_count), arena_(memory) {}

  void start(std::size_t morsel) override try {
    piece_ = sort_.merge(morsel);
    rows_ = piece_->rows();
    rows_.columns.resize(column_count_);
    order_ = piece_->order();
  } catch (const Error& error) {
    rethrow_for_operator(error, "a sort");
  }

  bool next(Batch& batch) override {
    if (order_.empty()) {
      piece_ = nullptr;
      return false;
    }
    arena_.reset();
    gather_rows(rows_, order_.first(std::min(kBatchRows, order_.size())), batch, arena_);
    order_ = order_.subspan(batch.row_count);
    return true;
  }

 private:
  const ExternalSort& sort_;
  std::size_t column_count_;
  Arena arena_;
  std::unique_ptr<MergedPiece> piece_;
  Batch rows_;
  std::span<const RowIndex> order_;  // Of the rows that are still to come.
};

class SortOperator final : public SortedBreaker {
 public:
  SortOperator(SortShape shape, QueryContext& context)
      : SortedBreaker(std::move(shape), RowWindow{}, context),
        budget_("a sort", context),
        external_(shape_.layouts, shape_.keys, false, 0, budget_),
        input_(shape_.input_positions, context) {
    input_.overflow_into(external_, budget_, row_width(shape_.layouts) + RowOrder::kRowBytes);
  }

  std::unique_ptr<LocalSink> open_local() override { return input_.open_local(); }

  void finish() override {
    input_.finish();
    if (!budget_.has_overflowed()) sort(input_.batches());
    input_.release_unless_text();
  }

  std::size_t prepare() override {
    return budget_.has_overflowed() ? external_.piece_count() : SortedBreaker::prepare();
  }

  std::unique_ptr<MorselStream> open() override {
    if (!budget_.has_overflowed()) return SortedBreaker::open();
    return std::make_unique<MergeStream>(external_, shape_.output_count, context_.memory);
  }

  void describe(Details& details) const override { describe_spill(budget_.spilled_bytes(), details); }

 private:
  OperatorBudget budget_;
  ExternalSort external_;
  BatchCollection input_;
};

}  // namespace

std::unique_ptr<Breaker> make_sort(const PlanNode& node, QueryContext& context) {
  return std::make_unique<SortOperator>(SortShape(node, node.as<Sort>()->keys, context.columns), context);
}

}  // namespace tiercel
