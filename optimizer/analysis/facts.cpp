// Derives the facts of every column, from the statistics of scans upwards.
//
// Early facts assume nothing about which rows reach a node, so they survive every rewrite. Final facts also use the
// filters of scans and a bound on the size of groups. A scan reads its columns before it filters them, so its own
// columns keep the facts of the stored rows, and only the columns computed from them get the narrower ones.
#include <algorithm>
#include <limits>

#include "common/system.h"
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

// No count gets past this.
constexpr Int128 kMaxRows = std::numeric_limits<std::int64_t>::max();

ValueFacts unite(const ValueFacts& a, const ValueFacts& b) {
  return {.range = a.range.unite(b.range),
          .nullable = a.nullable || b.nullable,
          .dictionary = a.dictionary == b.dictionary ? a.dictionary : nullptr,
          .max_string_bytes = std::max(a.max_string_bytes, b.max_string_bytes)};
}

class FactDeriver {
 public:
  FactDeriver(OptimizerContext& context, bool is_final)
      : columns_(context.columns), statistics_(context.statistics), is_final_(is_final) {}

  void run(PlanPtr& root) {
    for_each_node(root, [&](PlanPtr& node) { derive(*node); });
    if (!is_final_) return;
    for_each_node(root, [&](PlanPtr& node) {
      if (const auto* scan = node->as<Scan>()) take_statistics(*scan);
    });
  }

 private:
  void derive(PlanNode& node) {
    if (const auto* scan = node.as<Scan>()) {
      take_statistics(*scan);
      if (is_final_) narrow_by_filters(*scan);
    } else if (const auto* values = node.as<Values>()) {
      for (std::size_t c = 0; c < values->columns.size(); ++c) {
        unite_into(values->columns[c], values->rows.size(),
                   [&](std::size_t row) { return derive_facts(*values->rows[row][c], columns_); });
      }
    } else if (const auto* project = node.as<Project>()) {
      assign(project->assignments);
    } else if (const auto* join = node.as<Join>()) {
      derive_join(*join);
    } else if (const auto* aggregate = node.as<Aggregate>()) {
      derive_aggregate(*aggregate, *node.inputs[0]);
    } else if (const auto* window = node.as<Window>()) {
      const Int128 rows = is_final_ ? std::max<Int128>(max_rows(*node.inputs[0]), 1) : kMaxRows;
      for (const auto& [column, call] : window->outputs) columns_[column].facts = derive_facts(call, columns_, rows);
    } else if (const auto* union_all = node.as<UnionAll>()) {
      for (std::size_t c = 0; c < union_all->columns.size(); ++c) {
        unite_into(union_all->columns[c], node.inputs.size(),
                   [&](std::size_t input) { return columns_[union_all->input_columns[input][c]].facts; });
      }
    } else if (const auto* shared = node.as<SharedScan>()) {
      for (const auto& [column, definition] : shared->columns) columns_[column].facts = columns_[definition].facts;
    }
  }

  void take_statistics(const Scan& scan) {
    for (const ScanColumn& column : scan.columns) columns_[column.column].facts = statistics_.of(scan, column).facts;
  }

  void narrow_by_filters(const Scan& scan) {
    for (const ExprPtr& filter : scan.filters) {
      const auto comparison = as_column_comparison(filter);
      if (!comparison || !comparison->constant->type().is_integral()) continue;
      IntegerRange& range = columns_[comparison->column].facts.range;
      const IntegerRange narrowed = range.intersect(passing_range(*comparison));
      if (!narrowed.empty()) range = narrowed;
    }
  }

  void assign(const std::vector<Assignment>& assignments) {
    for (const auto& [column, expression] : assignments) columns_[column].facts = derive_facts(*expression, columns_);
  }

  void unite_into(ColumnId column, std::size_t count, FunctionRef<ValueFacts(std::size_t)> facts_of) {
    if (count == 0) return;
    ValueFacts facts = facts_of(0);
    for (std::size_t i = 1; i < count; ++i) facts = unite(facts, facts_of(i));
    columns_[column].facts = std::move(facts);
  }

  void derive_join(const Join& join) {
    for (const auto& [output, input] : join.extensions) {
      columns_[output].facts = columns_[input].facts;
      columns_[output].facts.nullable = true;
    }
    if (join.kind != JoinKind::kMark) return;
    columns_[join.mark].facts.nullable = join.mark_condition && derive_facts(*join.mark_condition, columns_).nullable;
  }

  void derive_aggregate(const Aggregate& aggregate, PlanNode& input) {
    assign(aggregate.groups);
    if (aggregate.aggregates.empty()) return;
    const Int128 group_rows = is_final_ ? std::max<Int128>(max_rows(input), 1) : kMaxRows;
    for (const auto& [column, call] : aggregate.aggregates) {
      columns_[column].facts = derive_facts(call, columns_, group_rows, aggregate.groups.empty());
    }
  }

  // A proven bound, unlike estimated_rows.
  Int128 max_rows(PlanNode& node) {
    check_stack_space();
    if (const auto* scan = node.as<Scan>()) {
      const std::optional<std::uint64_t> row_count = scan->source->exact_row_count();
      return row_count ? Int128{*row_count} : kMaxRows;
    }
    if (const auto* values = node.as<Values>()) return values->rows.size();
    if (node.as<Series>() || node.as<SharedScan>() || node.as<Recursion>() || node.as<WorkingScan>()) return kMaxRows;
    if (node.as<Join>()) return std::min(max_join_rows(node), kMaxRows);
    if (node.as<UnionAll>()) {
      Int128 total = 0;
      for (const PlanPtr& input : node.inputs) total += max_rows(*input);
      return std::min(total, kMaxRows);
    }
    if (const auto* aggregate = node.as<Aggregate>(); aggregate && aggregate->groups.empty()) return 1;
    return max_rows(*node.inputs.back());
  }

  Int128 max_join_rows(PlanNode& node) {
    const JoinKind kind = node.as<Join>()->kind;
    if (kind == JoinKind::kRightSemi || kind == JoinKind::kRightAnti) return max_rows(*node.inputs[1]);
    const Int128 left = max_rows(*node.inputs[0]);
    if (kind != JoinKind::kInner && kind != JoinKind::kLeft && kind != JoinKind::kRight && kind != JoinKind::kFull) {
      return left;
    }
    const Int128 right = max_rows(*node.inputs[1]);
    Int128 matches = left * right;
    if (matches_at_most_once(node, 1, statistics_)) {
      matches = left;
    } else if (matches_at_most_once(node, 0, statistics_)) {
      matches = right;
    }
    return matches + (drops_unmatched(kind, 0) ? 0 : left) + (drops_unmatched(kind, 1) ? 0 : right);
  }

  ColumnTable& columns_;
  ScanStatistics& statistics_;
  bool is_final_;
};

}  // namespace

void derive_early_facts(OptimizerContext& context) { FactDeriver(context, false).run(context.plan.root); }
void derive_final_facts(OptimizerContext& context) { FactDeriver(context, true).run(context.plan.root); }

}  // namespace tiercel
