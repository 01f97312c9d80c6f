#include "gpu/operators/planning.h"

#include <algorithm>

#include "gpu/codegen/expressions.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {

ColumnId Planning::add_word_column() {
  const ColumnId column = columns.add("word", TypeId::kBigInt);
  columns[column].facts.nullable = false;
  return column;
}

ColumnId Planning::add_column_like(const ExprPtr& expression) {
  const ColumnId column = columns.add("value", expression->type);
  columns[column].facts = derive_facts(*expression, columns);
  return column;
}

bool Planning::can_sieve(const Chain& chain, const ExprPtr& condition) const {
  return chain.stages.empty() && optimizations.enabled("gpu_sieve") &&
         std::ranges::all_of(columns_of(condition), [&](ColumnId column) { return chain.feed->can_sieve(column); }) &&
         examine(condition, columns, forces_deferral()).is_cheap();
}

void Planning::add_filter(ChainList& chains, const ExprPtr& condition) const {
  for (Chain& chain : chains) {
    if (can_sieve(chain, condition)) {
      chain.sieve_conditions.push_back(condition);
      continue;
    }
    chain.stages.emplace_back([condition](KernelWriter& writer) {
      writer.line("if (!{}) return Verdict::kFiltered;", write_expression(writer, condition).is_true());
    });
  }
}

void Planning::add_assignment(ChainList& chains, const Assignment& assignment) const {
  const bool is_eager = examine(assignment.expression, columns, forces_deferral()).may_stall;
  add_stage(chains, [assignment, is_eager](KernelWriter& writer) {
    writer.define(assignment.column,
                  [&writer, expression = assignment.expression] { return write_expression(writer, expression); });
    if (is_eager) writer.column(assignment.column);
  });
}

}  // namespace tiercel::gpu
