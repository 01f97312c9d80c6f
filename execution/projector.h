// One worker's way to compute a list of expressions. Plain columns are passed on without an evaluator.
#pragma once

#include <optional>

#include "execution/operator.h"

namespace tiercel {

class Projector {
 public:
  Projector(const ExprList& expressions, const ColumnList& input, const QueryContext& context);

  void project(const Batch& input, Batch& output, Arena& arena);

 private:
  struct Origin {
    bool computed;
    std::size_t position;  // In the input, or among the evaluator's results.
  };

  std::vector<Origin> origins_;
  std::optional<Evaluator> evaluator_;
  Batch computed_;
};

}  // namespace tiercel
