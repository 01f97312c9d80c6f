#include "execution/values.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Each morsel is one batch.
class ValuesStream final : public MorselStream {
 public:
  ValuesStream(const PlanNode& node, QueryContext& context)
      : node_(node),
        values_(*node.as<Values>()),
        context_(context),
        positions_(positions_of(node.outputs, values_.columns)),
        arena_(context.memory) {}

  void start(std::size_t morsel) override {
    first_row_ = morsel * kBatchRows;
    row_count_ = std::min(kBatchRows, values_.rows.size() - first_row_);
  }

  bool next(Batch& batch) override {
    if (row_count_ == 0) return false;
    arena_.reset();
    batch.columns.clear();
    for (std::size_t i = 0; i < positions_.size(); ++i) batch.columns.push_back(read_column(i));
    batch.row_count = std::exchange(row_count_, 0);
    return true;
  }

 private:
  Vector read_column(std::size_t output) {
    pieces_.clear();
    for (std::size_t row = first_row_; row < first_row_ + row_count_; ++row) {
      const ExprPtr& cell = values_.rows[row][positions_[output]];
      Vector vector = cell->kind == ExpressionKind::kConstant
                          ? constant_vector(cell->value, arena_)
                          : constant_vector(evaluate_constant(cell, context_.memory), arena_);
      vector.stable = false;
      pieces_.push_back({vector, 1});
    }
    if (row_count_ == 1) return pieces_[0].vector;
    Vector column = concatenate(pieces_, context_.columns[node_.outputs[output]].layout(), arena_);
    column.stable = false;
    return column;
  }

  const PlanNode& node_;
  const Values& values_;
  QueryContext& context_;
  std::vector<std::size_t> positions_;
  Arena arena_;
  std::vector<VectorPiece> pieces_;
  std::size_t first_row_ = 0;
  std::size_t row_count_ = 0;
};

class ValuesSource final : public Source {
 public:
  ValuesSource(const PlanNode& node, QueryContext& context) : node_(node), context_(context) {}

  std::size_t prepare() override { return (node_.as<Values>()->rows.size() + kBatchRows - 1) / kBatchRows; }
  std::unique_ptr<MorselStream> open() override { return std::make_unique<ValuesStream>(node_, context_); }

 private:
  const PlanNode& node_;
  QueryContext& context_;
};

}  // namespace

std::unique_ptr<Source> make_values(const PlanNode& node, QueryContext& context) {
  return std::make_unique<ValuesSource>(node, context);
}

}  // namespace tiercel
