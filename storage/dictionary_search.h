// Finds out by a few binary searches whether a segment's sorted dictionary has an entry that passes a filter.
#pragma once

#include "types/column_filter.h"

namespace tiercel {

// Whether the filter passes only a few ranges of text.
bool is_searchable(const ColumnFilter& filter);

// The filter is searchable. If it tests codes, they are those of `table_dictionary`.
bool may_have_match(const Dictionary& dictionary, const ColumnFilter& filter, const Dictionary* table_dictionary);

}  // namespace tiercel
