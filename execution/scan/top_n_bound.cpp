#include "execution/scan/top_n_bound.h"

#include <algorithm>

#include "execution/scan/filter_translation.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Whether the loss of a row of the first input loses only the rows that are made of it, and changes no other.
bool treats_rows_apart(const PlanNode& node) {
  if (const auto* project = node.as<Project>()) {
    return std::ranges::none_of(project->assignments, [](const Assignment& a) { return is_volatile(*a.expression); });
  }
  const auto* join = node.as<Join>();
  if (!join) return node.as<Filter>() != nullptr;
  return join->kind == JoinKind::kInner || join->kind == JoinKind::kLeft || join->kind == JoinKind::kSemi ||
         join->kind == JoinKind::kAnti || join->kind == JoinKind::kMark;
}

std::optional<ScanColumn> find_column(const Scan& scan, ColumnId column) {
  const auto found = std::ranges::find(scan.columns, column, &ScanColumn::column);
  return found == scan.columns.end() ? std::nullopt : std::optional(*found);
}

bool is_range(const ColumnFilter& filter) {
  return std::holds_alternative<IntegerRange>(filter) || std::holds_alternative<FloatRange>(filter) ||
         std::holds_alternative<TextRange>(filter);
}

}  // namespace

std::shared_ptr<TopNBound> TopNBound::make(const PlanNode& node, const QueryContext& context) {
  const TopN& top_n = *node.as<TopN>();
  if (top_n.keys.empty() || !context.optimizations.enabled("top_n_scan_bound")) return nullptr;
  const PlanNode* below = node.inputs[0].get();
  while (treats_rows_apart(*below)) below = below->inputs[0].get();
  const SortKey& key = top_n.keys[0];
  const std::optional<ScanColumn> column =
      below->as<Scan>() ? find_column(*below->as<Scan>(), key.column) : std::nullopt;
  // No range passes a NULL.
  if (!column || (key.nulls_first && context.columns[key.column].facts.nullable)) return nullptr;
  return std::make_shared<TopNBound>(*below, *column, top_n, context);
}

TopNBound::TopNBound(const PlanNode& scan_node, ScanColumn column, const TopN& top_n, const QueryContext& context)
    : scan_node_(scan_node), column_(column), top_n_(top_n), context_(context) {}

bool TopNBound::prefers_last_rows() const {
  if (!top_n_.keys[0].descending || !context_.optimizations.enabled("reverse_top_n_scan")) return false;
  const Scan& scan = *scan_node_.as<Scan>();
  const auto breaks_all_ties = [&](const SortKey& key) {
    const std::optional<ScanColumn> column = find_column(scan, key.column);
    return column && scan.source->statistics(column->source_index).unique;
  };
  return scan.source->statistics(column_.source_index).ascending && std::ranges::any_of(top_n_.keys, breaks_all_ties);
}

void TopNBound::tighten(const Vector& bound, Arena& scratch) {
  if (!bound.is_valid(0)) return;
  const Type& type = context_.columns[column_.column].type;
  const ExprPtr condition = make_compare(top_n_.keys[0].descending ? Comparison::kGreaterEqual : Comparison::kLessEqual,
                                         make_column(column_.column, type), make_constant(value_at(bound, type, 0)));
  std::optional<TranslatedFilter> translated = translate_filter(*condition, IntegerRange{}, scratch);
  if (!translated || !is_range(translated->filter)) return;
  const std::scoped_lock lock(mutex_);
  if (!filter_ || !try_merge_ranges(*filter_, translated->filter)) filter_ = std::move(translated->filter);
}

std::optional<ColumnFilter> TopNBound::filter() const {
  const std::scoped_lock lock(mutex_);
  return filter_;
}

}  // namespace tiercel
