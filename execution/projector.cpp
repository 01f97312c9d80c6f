#include "execution/projector.h"

namespace tiercel {

Projector::Projector(const ExprList& expressions, const ColumnList& input, const QueryContext& context) {
  ColumnList plain;
  ExprList computed;
  for (const ExprPtr& expression : expressions) {
    if (expression->kind == ExpressionKind::kColumn) {
      origins_.push_back({false, plain.size()});
      plain.push_back(expression->column);
    } else {
      origins_.push_back({true, computed.size()});
      computed.push_back(expression);
    }
  }
  const std::vector<std::size_t> positions = positions_of(plain, input);
  for (Origin& origin : origins_) {
    if (!origin.computed) origin.position = positions[origin.position];
  }
  if (!computed.empty()) evaluator_.emplace(computed, input, context.evaluation());
}

void Projector::project(const Batch& input, Batch& output, Arena& arena) {
  if (evaluator_) evaluator_->evaluate(input, computed_, arena);
  output.columns.resize(origins_.size());
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    output.columns[i] = (origins_[i].computed ? computed_ : input).columns[origins_[i].position];
  }
  output.row_count = input.row_count;
}

}  // namespace tiercel
