#include "gpu/codegen/dictionary_lookup.h"

#include <algorithm>

#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

// A result for each entry, and then one for NULL. An error for any of them sends the work to the CPU, which knows
// whether a row has that entry.
FlatColumn evaluate_entries(const ExprPtr& expression, ColumnId column, const ColumnLayout& layout,
                            Uploader& uploader) {
  const EvaluationContext& context = uploader.evaluation();
  const ValueFacts& facts = context.columns[column].facts;
  Evaluator evaluator({expression}, {column}, context);
  Arena arena(context.memory);
  std::vector<VectorPiece> results;
  const auto evaluate = [&](Vector values, std::size_t count) {
    Batch result;
    evaluator.evaluate({{values}, count}, result, arena);
    results.push_back({copy_vector(result.columns[0], count, arena), count});
  };
  for (std::size_t first = 0; first < facts.dictionary->size; first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, facts.dictionary->size - first);
    evaluate(slice(facts.dictionary->values, first, count, arena), count);
  }
  if (facts.nullable) evaluate(null_vector(Lane::kString), 1);
  return uploader.upload(results, layout);
}

}  // namespace

std::optional<Scalar> try_write_lookup(KernelWriter& writer, const ExprPtr& expression, const ValueFacts& facts) {
  const ColumnList used = columns_of(expression);
  if (used.size() != 1 || !writer.columns()[used[0]].facts.dictionary || is_volatile(*expression)) return std::nullopt;

  const ColumnLayout layout = layout_of(expression->type, facts);
  const std::string results = writer.upload_once("ColumnView", [=, column = used[0]](Uploader& uploader) {
    return uploader.keep(evaluate_entries(expression, column, layout, uploader));
  });
  const Scalar code = writer.column(used[0]);
  if (!code.nullable()) return writer.load(results, layout, code.value);
  const std::string null_entry = writer.integer(Form::kInt32, code.dictionary->size);
  return writer.load(results, layout,
                     writer.let("Int32", fmt::format("{} ? {} : {}", code.valid, code.value, null_entry)));
}

}  // namespace tiercel::gpu
