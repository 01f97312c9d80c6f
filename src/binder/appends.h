// Binds what an appender does: an INSERT whose rows come from a source. The definitions are in insert.cpp.
#pragma once

#include "binder/binder.h"

namespace tiercel {

struct AppendTarget {
  std::vector<std::string> path;  // With database and schema, so that USE does not change it.
  Schema columns;
};

// `table` is spelled as in SQL. No `columns` stands for all.
AppendTarget find_append_target(std::string_view table, std::span<const std::string> columns,
                                const BindContext& context);

// The source has a column for each of the target's, which is cast to the type that the table has now.
BoundChange bind_append(const AppendTarget& target, std::shared_ptr<const TableSource> rows,
                        const BindContext& context);

}  // namespace tiercel
