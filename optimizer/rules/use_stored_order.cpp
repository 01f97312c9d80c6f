// Sort(keys) over Filters and Projects over Scan  =>  the same without the Sort
// TopN(keys, count, offset) over those            =>  Limit(count, offset)
// The bounds of the scan's morsels must prove that its rows have that order. If they prove the opposite order, the scan
// runs backwards, but only where no two rows tie: a sort keeps ties in the order of the table.
#include <algorithm>

#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"
#include "types/zone_bounds.h"

namespace tiercel {
namespace {

struct StoredKey {
  std::size_t column;  // As the source numbers it.
  Lane lane;
  bool descends;
};

// From the weakest claim to the strongest.
enum class Order : std::uint8_t { kUnproven, kWithTies, kStrict };

// A later key orders the rows in which an earlier one ties only if it is in order throughout.
Order order_within(std::span<const StoredKey> keys, std::span<const ZoneBounds> zone) {
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const ZoneBounds& bounds = zone[k];
    if (bounds.may_have_null || !bounds.is_bounded) return Order::kUnproven;
    if (!has_one_value(keys[k].lane, bounds) && !(keys[k].descends ? bounds.descends : bounds.ascends)) {
      return Order::kUnproven;
    }
    if (bounds.never_repeats) return Order::kStrict;
  }
  return Order::kWithTies;
}

Order order_between(std::span<const StoredKey> keys, std::span<const ZoneBounds> before,
                    std::span<const ZoneBounds> after) {
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const ZoneBounds& lower = keys[k].descends ? after[k] : before[k];
    const ZoneBounds& upper = keys[k].descends ? before[k] : after[k];
    if (lower.may_have_null || upper.may_have_null || !lower.is_bounded || !upper.is_bounded) return Order::kUnproven;
    const int order = compare_ends(keys[k].lane, lower, ZoneEnd::kGreatest, upper, ZoneEnd::kLeast);
    if (order != 0) return order < 0 ? Order::kStrict : Order::kUnproven;
  }
  return Order::kWithTies;
}

bool has_order(const SourceScan& source, std::span<const StoredKey> keys, Order wanted) {
  const std::unique_ptr<MorselReader> reader = source.make_reader();
  std::vector<ZoneBounds> previous(keys.size());
  std::vector<ZoneBounds> zone(keys.size());
  for (std::size_t morsel = 0, count = source.morsel_count(); morsel < count; ++morsel) {
    for (std::size_t k = 0; k < keys.size(); ++k) zone[k] = reader->bounds(morsel, keys[k].column);
    if (order_within(keys, zone) < wanted || (morsel != 0 && order_between(keys, previous, zone) < wanted))
      return false;
    std::swap(previous, zone);
  }
  return true;
}

// Null unless the rows come from a scan, in its order, and nothing on the way depends on that order.
Scan* scan_below(PlanNode& node, std::vector<SortKey>& keys) {
  PlanNode* below = node.inputs[0].get();
  for (; below->as<Filter>() || below->as<Project>(); below = below->inputs[0].get()) {
    const auto* project = below->as<Project>();
    for (SortKey& key : project ? std::span(keys) : std::span<SortKey>()) {
      const auto found = std::ranges::find(project->assignments, key.column, &Assignment::column);
      if (found != project->assignments.end() && found->expression->kind == ExpressionKind::kColumn) {
        key.column = found->expression->column;
      }
    }
  }
  bool has_volatile = false;
  for (PlanNode* step = &node; step != below;) {
    step = step->inputs[0].get();
    for_each_expression(*step, [&](ExprPtr& expression) { has_volatile = has_volatile || is_volatile(*expression); });
  }
  return has_volatile ? nullptr : below->as<Scan>();
}

// Returns whether the node's input now has the order.
bool try_stored_order(PlanNode& node, std::vector<SortKey> keys, OptimizerContext& context) {
  Scan* scan = scan_below(node, keys);
  // A source that cannot count its rows may be a stream, which only one scan can open.
  if (scan == nullptr || scan->backwards || keys.empty() || !scan->source->exact_row_count()) return false;
  std::vector<StoredKey> stored;
  ScanOptions options = {.memory = &context.memory};
  for (const SortKey& key : keys) {
    const auto found = std::ranges::find(scan->columns, key.column, &ScanColumn::column);
    if (found == scan->columns.end() || context.columns[key.column].type.collation() != Collation{}) break;
    stored.push_back({found->source_index, context.columns[key.column].type.full_lane(), key.descending});
    options.columns.push_back(found->source_index);
  }
  if (stored.empty() || context.columns[keys[0].column].facts.nullable) return false;

  const std::unique_ptr<SourceScan> source = scan->source->scan(options);
  if (has_order(*source, stored, stored.size() == keys.size() ? Order::kWithTies : Order::kStrict)) return true;
  for (StoredKey& key : stored) key.descends = !key.descends;
  scan->backwards = has_order(*source, stored, Order::kStrict);
  return scan->backwards;
}

}  // namespace

void use_stored_order(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (const auto* sort = node->as<Sort>(); sort && try_stored_order(*node, sort->keys, context)) {
      replace_with_input(node);
    } else if (const auto* top_n = node->as<TopN>(); top_n && try_stored_order(*node, top_n->keys, context)) {
      node->operation = Limit{top_n->count, top_n->offset};
    }
  });
}

}  // namespace tiercel
