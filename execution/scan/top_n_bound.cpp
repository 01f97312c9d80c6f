#include "execution/scan/top_n_bound.h"

#include <algorithm>
#include <numeric>

#include "execution/scan/expression_bounds.h"
#include "execution/scan/filter_translation.h"
#include "functions/row_adapter.h"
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

void TopNBound::put_best_first(MorselReader& reader, std::vector<std::size_t>& morsels) {
  if (morsels.size() < 2 || !context_.optimizations.enabled("best_first_top_n")) return;
  const SortKey& order = top_n_.keys[0];
  Arena text(context_.memory);
  std::vector<ZoneBounds> zones(morsels.size());
  ExpressionBounds(key_, condition_.columns, context_.evaluation())
      .for_each_morsel(reader, morsels, [&](std::size_t i, const ZoneOutcome& outcome) {
        zones[i] = outcome.values;
        std::string_view& best = order.descending ? zones[i].max_text : zones[i].min_text;
        if (!best.empty()) best = keep_text(best, text);
      });

  // Those that no bound can rule out come first, and those with only the worst of values last.
  const auto class_of = [&](const ZoneBounds& zone) {
    return order.nulls_first && zone.may_have_null ? 0 : !zone.may_have_value ? 2 : zone.is_bounded ? 1 : 0;
  };
  const Lane lane = key_->type.full_lane();
  const ZoneEnd end = order.descending ? ZoneEnd::kGreatest : ZoneEnd::kLeast;
  places_.resize(morsels.size());
  std::iota(places_.begin(), places_.end(), 0);
  // The pieces of a row group share its bounds, and in one that runs against the order the last is the best.
  if (order.descending ? zones[0].ascends : zones[0].descends) std::ranges::reverse(places_);
  std::ranges::stable_sort(places_, [&](std::size_t a, std::size_t b) {
    if (class_of(zones[a]) != 1 || class_of(zones[b]) != 1) return class_of(zones[a]) < class_of(zones[b]);
    const int sign = compare_ends(lane, zones[a], end, zones[b], end);
    return order.descending ? sign > 0 : sign < 0;
  });
  const std::vector<std::size_t> in_row_order = morsels;
  for (std::size_t i = 0; i < morsels.size(); ++i) morsels[i] = in_row_order[places_[i]];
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
