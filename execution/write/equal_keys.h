// Finds the rows of a collection that repeat the key of an earlier row.
#pragma once

#include "catalog/entry.h"
#include "execution/batch_collection.h"

namespace tiercel {

// For each row, the number of the first row with an equal key: its own, if it is that one or has a NULL in its key.
// The collection has all of the table's columns, and fewer rows than a RowIndex can count.
const RowIndex* find_first_equal_keys(const BatchCollection& rows, const TableDefinition& table,
                                      const KeyDefinition& key, Arena& arena, QueryContext& context);

}  // namespace tiercel
