// Keeps the indexes of a table complete as its rows change. `body` is that of `table`.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

// Adds hints to the `index`-th index for the rows of the body from `first_row` on, of which there are `row_count`.
void index_new_rows(const TableState& table, TableBody& body, std::size_t index, RowId first_row,
                    std::uint64_t row_count);
// Adds hints for those of `rows` whose keys are not what they were `before`.
void index_updated_rows(const TableState& before, const TableState& table, TableBody& body, std::size_t index,
                        std::span<const RowId> rows);

}  // namespace tiercel
