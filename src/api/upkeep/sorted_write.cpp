#include "api/upkeep/sorted_write.h"

#include <algorithm>

#include "execution/write/continued_sink.h"
#include "plan/key_ranges.h"
#include "storage/row_group.h"
#include "storage/stored_table_source.h"

namespace tiercel {
namespace {

// Stored rows have narrow lanes and dictionaries, which saves a large sort more than storing them costs, as long as
// they stay in memory. The estimate may be far off, so there must be a file for them to overflow into.
bool is_worth_staging(const QueryPlan& query, const StorageContext& storage) {
  constexpr double kLeastRows = 8 * kRowGroupRows;
  constexpr double kUsualBytesPerValue = 4;
  const PlanNode* node = query.root.get();
  while (node->as<Project>()) node = node->inputs[0].get();
  const auto* scan = node->as<Scan>();
  if (storage.file == nullptr || scan == nullptr || dynamic_cast<const StoredTableSource*>(scan->source.get()))
    return false;
  const double row_count = scan->source->estimated_row_count();
  const double size_bytes = row_count * static_cast<double>(query.result.size()) * kUsualBytesPerValue;
  return row_count >= kLeastRows && size_bytes <= static_cast<double>(storage.memory->available_bytes()) / 4;
}

// A sort needs several times the memory of stored rows, and fresh memory is slow. So it pays to sort one range of keys
// at a time, although each is a pass over all rows, as long as those stay in memory.
std::size_t count_key_ranges(const Table& rows, const StorageContext& storage, const StatementScope& scope) {
  constexpr std::uint64_t kLeastRowGroupsPerRange = 8;
  constexpr std::uint64_t kMaxRanges = 16;
  if (!scope.is_optimization_enabled("sort_by_ranges") ||
      size_bytes_of(rows.row_groups()) > scope.memory().limit_bytes() / 2) {
    return 1;
  }
  return std::min(kMaxRanges, rows.row_count() / (kLeastRowGroupsPerRange * storage.row_group_rows));
}

}  // namespace

std::uint64_t size_bytes_of(std::span<const RowGroupPtr> row_groups) {
  std::uint64_t size_bytes = 0;
  for (const RowGroupPtr& group : row_groups) {
    for (const PatchedColumn& column : group->columns) size_bytes += column.segment->size_bytes();
  }
  return size_bytes;
}

Arrival choose_arrival(const QueryPlan& query, bool only_appends, const RowRules& rules, const StorageContext& storage,
                       const StatementScope& scope) {
  if (rules.order.empty()) return Arrival::kUnsorted;
  if (!only_appends || has_curve(rules)) return Arrival::kStaged;
  const bool is_staged = is_worth_staging(query, storage) && scope.settings().optimizations.enabled("staged_loads");
  return is_staged ? Arrival::kStaged : Arrival::kSorted;
}

TablePtr table_of(const TableDefinition& definition, std::vector<RowGroupPtr> row_groups,
                  const StorageContext& storage) {
  TableShape shape = definition.shape();
  shape.indexes.clear();
  return Table::create(std::move(shape), storage)->append(std::move(row_groups));
}

SortedWrite::SortedWrite(const Table& rows, RowRules rules, FewRows few_rows, const StorageContext& storage,
                         const std::shared_ptr<const StatementScope>& scope)
    : rules_(std::move(rules)), execution_(scope, plan_sorted_scan(rows.source(), rules_, curves_, scope->memory())) {
  rules_.violations.clear();
  const Arrival arrival = rules_.order.empty() ? Arrival::kUnsorted : Arrival::kSorted;
  writer_ = make_table_writer(rules_, few_rows, arrival, storage, execution_.context());
  const std::shared_ptr<const TableSource> source = rows.source();
  const ExprList ranges = split_into_key_ranges(*source, rules_, count_key_ranges(rows, storage, *scope));
  if (ranges.empty()) {
    execution_.executor().run(*writer_);
    return;
  }
  ContinuedSink sink(*writer_);
  for (const ExprPtr& range : ranges) {
    Execution(scope, plan_sorted_scan(source, rules_, curves_, scope->memory(), range)).executor().run(sink);
  }
  writer_->finish();
}

}  // namespace tiercel
