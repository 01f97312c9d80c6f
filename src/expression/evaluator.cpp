#include "expression/evaluator.h"

#include "expression/compiler.h"
#include "types/vector_ops.h"

namespace tiercel {

struct Evaluator::Program {
  CompiledExpressions compiled;
  std::vector<Lane> full_lanes;
};

Evaluator::Evaluator(const ExprList& expressions, const ColumnList& input, const EvaluationContext& context)
    : program_(new Program{{expressions, input, context}}) {
  for (const ExprPtr& expression : expressions) program_->full_lanes.push_back(expression->type.full_lane());
}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::evaluate(const Batch& batch, Batch& output, Arena& arena) {
  const NodeList& roots = program_->compiled.roots();
  const Frame frame = program_->compiled.start_batch(batch, arena);
  output.row_count = batch.row_count;
  output.columns.resize(roots.size());
  for (std::size_t i = 0; i < roots.size(); ++i) {
    output.columns[i] =
        batch.row_count != 0 ? roots[i]->evaluate(frame, nullptr) : null_vector(program_->full_lanes[i]);
  }
}

// The operands of a top-level AND narrow the mask in turn, so a row is dropped as soon as one is NULL.
struct Predicate::Program {
  CompiledExpressions conjuncts;
};

Predicate::Predicate(const ExprPtr& condition, const ColumnList& input, const EvaluationContext& context)
    : program_(new Program{
          {condition->kind == ExpressionKind::kAnd ? condition->arguments : ExprList{condition}, input, context}}) {}
Predicate::Predicate(Predicate&&) noexcept = default;
Predicate::~Predicate() = default;

void Predicate::narrow(const Batch& batch, std::uint64_t* mask, Arena& arena) {
  const Frame frame = program_->conjuncts.start_batch(batch, arena);
  for (Node* conjunct : program_->conjuncts.roots()) {
    if (batch.row_count == 0 || !frame.has_any(mask)) return;
    const Truth truth = conjunct->test(frame, mask);
    intersect_mask(mask, truth.values, batch.row_count);
    intersect_mask(mask, truth.validity, batch.row_count);
  }
}

Value evaluate_constant(const ExprPtr& expression, MemoryPool& memory) {
  if (expression->kind == ExpressionKind::kConstant) return expression->value;
  const ColumnTable no_columns;
  const Optimizations optimizations;
  Evaluator evaluator({expression}, {}, {no_columns, memory, optimizations});
  Arena arena(memory);
  Batch result;
  evaluator.evaluate({.row_count = 1}, result, arena);
  return value_at(result.columns.front(), expression->type, 0);
}

}  // namespace tiercel
