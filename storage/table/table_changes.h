// Carrying the changes of a transaction to another version of a table: directly, or through the log. The functions mean
// what Table's methods do, and docs/table-format.md specifies the record.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

TableState merge_table_changes(const TableState& table, const TableState& changed, const TableChanges& changes);
std::uint64_t measure_table_changes(const TableState& table, const TableChanges& changes);
void write_table_changes(const TableState& table, const TableChanges& changes, RecordWriter& writer);
TableState read_table_changes(const TableState& table, RecordReader& reader, TableChanges& changes);

}  // namespace tiercel
