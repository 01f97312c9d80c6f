// Keeps the indexes of a table complete as its rows change. `target` is the table's `index`-th, and the scheduler may
// be null.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// Adds hints for the rows of the table's row groups from `first_row` on.
void index_new_rows(const TableState& table, std::size_t index, RowId first_row, KeyIndex& target,
                    Scheduler* scheduler);
// Adds hints for those of `rows` whose keys are not what they were `before`.
void index_updated_rows(const TableState& before, const TableState& table, std::size_t index,
                        std::span<const RowId> rows, KeyIndex& target, Scheduler* scheduler);

}  // namespace tiercel
