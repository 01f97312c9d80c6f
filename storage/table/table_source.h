#pragma once

#include "storage/stored_table_source.h"
#include "storage/table/table_state.h"

namespace tiercel {

std::shared_ptr<const StoredTableSource> make_table_source(TableState table);

}  // namespace tiercel
