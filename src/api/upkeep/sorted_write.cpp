#include "api/upkeep/sorted_write.h"

namespace tiercel {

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
  execution_.executor().run(*writer_);
}

}  // namespace tiercel
