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

// What defines the column, or the expression itself if it is none that is assigned here.
ExprPtr definition_of(const ExprPtr& expression, const std::vector<Assignment>& assignments) {
  if (expression->kind != ExpressionKind::kColumn) return expression;
  const auto found = std::ranges::find(assignments, expression->column, &Assignment::column);
  return found == assignments.end() ? expression : found->expression;
}

// Empty unless the scan has all the columns of the expression.
std::vector<ScanColumn> scanned_columns(const Scan& scan, const Expression& expression) {
  std::vector<ScanColumn> columns;
  bool has_all = true;
  for_each_column(expression, [&](ColumnId id) {
    const auto found = std::ranges::find(scan.columns, id, &ScanColumn::column);
    has_all &= found != scan.columns.end();
    if (has_all && std::ranges::count(columns, id, &ScanColumn::column) == 0) columns.push_back(*found);
  });
  return has_all ? columns : std::vector<ScanColumn>{};
}

ColumnStatistics statistics_of(const Scan& scan, ColumnId column) {
  const auto found = std::ranges::find(scan.columns, column, &ScanColumn::column);
  return found == scan.columns.end() ? ColumnStatistics{} : scan.source->statistics(found->source_index);
}

}  // namespace

std::shared_ptr<TopNBound> TopNBound::make(const PlanNode& node, const QueryContext& context) {
  const TopN& top_n = *node.as<TopN>();
  if (top_n.keys.empty() || !context.optimizations.enabled("top_n_scan_bound")) return nullptr;
  ExprPtr key = context.columns.reference(top_n.keys[0].column);
  const PlanNode* below = node.inputs[0].get();
  for (; treats_rows_apart(*below); below = below->inputs[0].get()) {
    if (const auto* project = below->as<Project>()) key = definition_of(key, project->assignments);
  }
  const auto* scan = below->as<Scan>();
  if (!scan || scanned_columns(*scan, *key).empty()) return nullptr;
  // The scan would compute the key for rows that a filter or a join keeps from it.
  if (can_fail(*key, context.columns)) return nullptr;
  return std::make_shared<TopNBound>(*below, std::move(key), top_n, context);
}

TopNBound::TopNBound(const PlanNode& scan_node, ExprPtr key, const TopN& top_n, const QueryContext& context)
    : scan_node_(scan_node),
      key_(std::move(key)),
      top_n_(top_n),
      context_(context),
      condition_{.columns = scanned_columns(*scan_node.as<Scan>(), *key_), .from_join = true} {}

bool TopNBound::prefers_last_rows() const {
  if (!top_n_.keys[0].descending || !context_.optimizations.enabled("reverse_top_n_scan")) return false;
  const Scan& scan = *scan_node_.as<Scan>();
  const auto breaks_all_ties = [&](const SortKey& key) { return statistics_of(scan, key.column).unique; };
  return statistics_of(scan, top_n_.keys[0].column).ascending && std::ranges::any_of(top_n_.keys, breaks_all_ties);
}

void TopNBound::set(const Vector& bound, Arena& scratch) {
  const SortKey& order = top_n_.keys[0];
  if (!bound.is_valid(0) && !order.nulls_first) return;
  ExprList passing;
  if (order.nulls_first && derive_facts(*key_, context_.columns).nullable) passing.push_back(make_is_null(key_));
  if (bound.is_valid(0)) {
    passing.push_back(make_compare(order.descending ? Comparison::kGreaterEqual : Comparison::kLessEqual, key_,
                                   make_constant(value_at(bound, key_->type, 0))));
  }
  ExprPtr test = make_or(std::move(passing));
  // The filter of a comparison or of IS NULL takes nothing from the arena.
  std::optional<TranslatedFilter> translated =
      key_->kind == ExpressionKind::kColumn ? translate_filter(*test, IntegerRange{}, scratch) : std::nullopt;
  const std::scoped_lock lock(mutex_);
  condition_.filter = translated ? std::optional(std::move(translated->filter)) : std::nullopt;
  condition_.expression = translated ? nullptr : std::move(test);
}

ScanCondition TopNBound::condition() const {
  const std::scoped_lock lock(mutex_);
  return condition_;
}

}  // namespace tiercel
