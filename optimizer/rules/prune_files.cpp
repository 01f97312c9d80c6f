// Scan(files, condition on columns that come from their paths)  =>  Scan(the files that pass it)
// The rest are never opened. A condition that fails on some path stays, since it must fail only on a row that reaches
// it. This pass is also where the files that remain are opened, before anything runs.
#include <algorithm>
#include <numeric>

#include "expression/data_error.h"
#include "expression/evaluator.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

struct PartColumns {
  ColumnList ids;
  std::vector<std::vector<Value>> values;
};

std::optional<PartColumns> part_columns_of(const Expression& condition, const Scan& scan) {
  PartColumns columns;
  for_each_column(condition, [&](ColumnId id) {
    if (std::ranges::count(columns.ids, id) == 0) columns.ids.push_back(id);
  });
  for (const ColumnId id : columns.ids) {
    const auto scanned = std::ranges::find(scan.columns, id, &ScanColumn::column);
    if (scanned == scan.columns.end()) return std::nullopt;
    if (columns.values.emplace_back(scan.source->part_values(scanned->source_index)).empty()) return std::nullopt;
  }
  return columns;
}

// Returns false, and leaves the parts alone, unless the condition is decided for each.
bool try_narrow(std::vector<std::size_t>& parts, const ExprPtr& condition, const Scan& scan,
                OptimizerContext& context) {
  const std::optional<PartColumns> columns = is_volatile(*condition) ? std::nullopt : part_columns_of(*condition, scan);
  if (!columns) return false;
  Predicate predicate(condition, columns->ids, {context.columns, context.memory, context.optimizations});
  Arena arena(context.memory);
  std::vector<std::size_t> passing;
  for (const std::size_t part : parts) {
    arena.reset();
    Batch row{.row_count = 1};
    for (const std::vector<Value>& values : columns->values)
      row.columns.push_back(constant_vector(values[part], arena));
    auto* mask = arena.allocate<std::uint64_t>(1);
    fill_mask(mask, 1);
    try {
      predicate.narrow(row, mask, arena);
    } catch (const Error& error) {
      if (!is_data_error(error)) throw;
      return false;
    }
    if (*mask != 0) passing.push_back(part);
  }
  parts = std::move(passing);
  return true;
}

void prune(Scan& scan, OptimizerContext& context) {
  const std::size_t part_count = scan.source->part_count();
  std::vector<std::size_t> parts(part_count);
  std::iota(parts.begin(), parts.end(), 0);
  if (context.optimizations.enabled("file_pruning")) {
    std::erase_if(scan.filters, [&](const ExprPtr& condition) { return try_narrow(parts, condition, scan, context); });
  }
  if (parts.size() != part_count) scan.name += fmt::format(" ({} of {} files)", parts.size(), part_count);
  if (std::shared_ptr<const TableSource> kept = scan.source->keep_parts(parts)) {
    scan.source = std::move(kept);
    context.statistics.forget(scan);
  }
}

}  // namespace

void prune_files(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    auto* scan = node->as<Scan>();
    if (scan != nullptr && scan->source->part_count() > 1) prune(*scan, context);
  });
}

}  // namespace tiercel
