// Bringing a table into the form that a file holds, and its record there, which docs/table-format.md specifies. The
// functions mean what Table's methods do.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// If there was nothing to change, the result has the same body.
TableState checkpoint_table(const TableState& table, Scheduler& scheduler);
void save_table(const TableState& table, RecordWriter& writer);
// Fills the body of an empty table.
void load_table(RecordReader& reader, TableBody& body);

}  // namespace tiercel
