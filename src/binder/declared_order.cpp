#include "binder/declared_order.h"

#include <algorithm>
#include <map>

#include "binder/table_rules.h"
#include "common/system.h"
#include "functions/scalar_function.h"
#include "plan/sorted_plan.h"
#include "storage/key_bytes.h"
#include "storage/row_group.h"

namespace tiercel::binding {
namespace {

// Null for a table with no rows, and for one whose rows are not known to be in order throughout.
std::optional<KeySpan> span_in_order(const Table& table, std::uint32_t order_id) {
  std::optional<KeySpan> whole;
  std::uint64_t row_count = 0;
  for (const RowGroupPtr& group : table.row_groups()) {
    const std::shared_ptr<const KeySpan> span = group->key_span->get();
    if (!span || span->order_id != order_id || !span->is_sorted) return std::nullopt;
    if (whole && !key_bytes::proves_order(whole->high, span->low)) return std::nullopt;
    if (!whole) whole = *span;
    whole->high = span->high;
    row_count += group->live_count();
  }
  return row_count == table.row_count() ? whole : std::nullopt;  // The tail is in no order.
}

// The filters and projections between a sort and its scan.
class SortInput {
 public:
  explicit SortInput(const PlanNode& sort) {
    const PlanNode* node = sort.inputs[0].get();
    for (; node->as<Filter>() || node->as<Project>(); node = node->inputs[0].get()) {
      if (const auto* filter = node->as<Filter>()) {
        for (const ExprPtr& condition : filter->conditions) has_volatile_ |= is_volatile(*condition);
        continue;
      }
      for (const Assignment& assignment : node->as<Project>()->assignments) {
        has_volatile_ |= is_volatile(*assignment.expression);
        definitions_.emplace(assignment.column, assignment.expression.get());
      }
    }
    scan_ = node->as<Scan>();
  }

  // Null unless the rows come from a scan, in its order, and nothing on the way depends on that order.
  const Scan* scan() const { return has_volatile_ ? nullptr : scan_; }

  // In `key`, ColumnId i is the table's column i.
  bool computes(const Expression& value, const Expression& key) const {
    check_stack_space();
    if (value.kind == ExpressionKind::kColumn) {
      if (const auto found = definitions_.find(value.column); found != definitions_.end()) {
        return computes(*found->second, key);
      }
      const auto scanned = std::ranges::find(scan_->columns, value.column, &ScanColumn::column);
      return key.kind == ExpressionKind::kColumn && scanned != scan_->columns.end() &&
             scanned->source_index == static_cast<std::size_t>(key.column);
    }
    if (value.arguments.empty()) return same_expression(value, key);
    const auto is_same = [&](const ExprPtr& a, const ExprPtr& b) { return computes(*a, *b); };
    return value.kind == key.kind && std::ranges::equal(value.arguments, key.arguments, is_same) &&
           same_expression(*with_arguments(value, key.arguments), key);
  }

 private:
  std::map<ColumnId, const Expression*> definitions_;
  const Scan* scan_ = nullptr;
  bool has_volatile_ = false;
};

// A table's key is NULL where a query's would fail. So they are the same if the table's never is.
const Expression& without_try(const Expression& key) {
  const bool is_try =
      key.kind == ExpressionKind::kCall && key.function->info != nullptr && key.function->info->name == "try";
  return is_try ? *key.arguments.front() : key;
}

bool has_declared_order(const PlanNode& node, const StatementState& statement) {
  const SortInput input(node);
  if (input.scan() == nullptr || input.scan()->columns.empty()) return false;
  const auto table =
      std::ranges::find(statement.scanned_tables, input.scan()->columns.front().column, &ScannedTable::first_column);
  if (table == statement.scanned_tables.end()) return false;
  const std::vector<SortKey>& keys = node.as<Sort>()->keys;
  const auto& order = table->entry->table.order;
  if (keys.empty() || keys.size() > order.keys.size()) return false;
  const std::optional<KeySpan> span = span_in_order(*table->transaction->view().table(table->entry->id), order.id);
  if (!span) return false;
  const RowRules rules = bind_row_rules({table->transaction, table->entry}, statement.context);
  if (has_curve(rules)) return false;

  const bool first_is_never_null = span->low.front() == key_bytes::kValue && span->high.front() == key_bytes::kValue;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const SortRule& rule = rules.order[i];
    const bool is_never_null = i == 0 && first_is_never_null;
    if (keys[i].descending != rule.descending || (keys[i].nulls_first != rule.nulls_first && !is_never_null)) {
      return false;
    }
    const Expression& key = is_never_null ? without_try(*rule.values.front()) : *rule.values.front();
    if (!input.computes(*statement.columns.reference(keys[i].column), key)) return false;
  }
  return true;
}

}  // namespace

void use_declared_order(PlanPtr& root, const StatementState& statement) {
  PlanPtr* node = &root;
  while ((*node)->as<Project>() || (*node)->as<Limit>()) node = &(*node)->inputs[0];
  if (!(*node)->as<Sort>() || !statement.context.settings.is_optimization_enabled("stored_order")) return;
  if (!has_declared_order(**node, statement)) return;
  PlanPtr input = std::move((*node)->inputs[0]);
  *node = std::move(input);
}

}  // namespace tiercel::binding
