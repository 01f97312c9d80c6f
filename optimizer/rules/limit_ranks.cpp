// Filter(r <= k)(Window(r := row_number() or rank()))  =>  the same, with a rank limit of k on the window
// The window may then drop a row that k others in its partition precede. That changes no result of a row that stays, as
// long as every call looks only at the rows before it. The filter remains, since the window need not drop them all.
#include <algorithm>

#include "functions/window/window_function.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

// Each worker holds this many keys of every partition.
constexpr Int128 kMaxRankLimit = 100'000;

bool counts_earlier_rows(const WindowOutput& output) {
  const WindowCall& call = output.call;
  return call.function && call.function->kind <= WindowKind::kDenseRank && call.argument_order.empty();
}

void limit(Window& window, const ExprList& conditions) {
  if (window.order.empty() || !std::ranges::all_of(window.outputs, counts_earlier_rows)) return;
  for (const ExprPtr& condition : conditions) {
    const std::optional<ColumnComparison> comparison = as_column_comparison(condition);
    if (!comparison) continue;
    const auto output = std::ranges::find(window.outputs, comparison->column, &WindowOutput::column);
    if (output == window.outputs.end() || output->call.function->kind == WindowKind::kDenseRank) continue;
    const Int128 last = std::max<Int128>(passing_range(*comparison).max, 1);
    if (last <= window.rank_limit.value_or(kMaxRankLimit)) window.rank_limit = static_cast<std::size_t>(last);
  }
}

}  // namespace

void limit_ranks(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    const auto* filter = node->as<Filter>();
    if (auto* window = filter ? node->inputs[0]->as<Window>() : nullptr) limit(*window, filter->conditions);
  });
}

}  // namespace tiercel
