// Turns expressions into nodes. Equal subexpressions become one node, and a cast that changes no bit becomes none.
#pragma once

#include "expression/evaluator.h"
#include "expression/node.h"

namespace tiercel {

class CompiledExpressions {
 public:
  CompiledExpressions(ExprList expressions, const ColumnList& input, const EvaluationContext& context);

  // One for each expression.
  const NodeList& roots() const { return roots_; }
  Frame start_batch(const Batch& batch, Arena& arena) {
    return {batch.columns.data(), batch.row_count, arena, ++batch_count_};
  }

 private:
  ExprList expressions_;  // Nodes point at their constants.
  Arena constants_;
  std::vector<NodePtr> nodes_;
  NodeList roots_;
  std::uint64_t batch_count_ = 0;
};

}  // namespace tiercel
