// The only CPU evaluator. Each worker makes its own, since it caches work on dictionaries.
//
// `input` names the columns of the batches that will come, in order. Results live in `arena`, in the batch or in the
// evaluator, and may have any form and lane.
#pragma once

#include <memory>

#include "common/optimizations.h"
#include "expression/column_table.h"

namespace tiercel {

struct EvaluationContext {
  const ColumnTable& columns;
  MemoryPool& memory;
  const Optimizations& optimizations;
};

// Several expressions over one batch. What they have in common is computed once.
class Evaluator {
 public:
  Evaluator(const ExprList& expressions, const ColumnList& input, const EvaluationContext& context);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  // Fills `output`, which is not `batch`, with a column for each expression.
  void evaluate(const Batch& batch, Batch& output, Arena& arena);

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

// A condition, evaluated straight into a mask.
class Predicate {
 public:
  Predicate(const ExprPtr& condition, const ColumnList& input, const EvaluationContext& context);
  Predicate(Predicate&&) noexcept;
  ~Predicate();

  // Clears the bits of rows for which the condition is FALSE or NULL. A row whose bit was clear never fails.
  void narrow(const Batch& batch, std::uint64_t* mask, Arena& arena);

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

// The value of an expression that uses no column.
Value evaluate_constant(const ExprPtr& expression, MemoryPool& memory);

}  // namespace tiercel
