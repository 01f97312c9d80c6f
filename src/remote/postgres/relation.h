// A table, a view or a query in PostgreSQL, as of one snapshot.
#pragma once

#include "remote/postgres/columns.h"
#include "remote/postgres/snapshot.h"

namespace tiercel::postgres {

// How a table can be read in ranges of pages. With partitions, a range covers those pages of each.
struct PageRanges {
  std::uint64_t count = 0;  // 0 if it cannot be.
  std::uint64_t pages_each = 0;
};

struct Relation {
  static Relation of_table(std::shared_ptr<Snapshot> snapshot, const std::string& schema, const std::string& table);
  static Relation of_query(std::shared_ptr<Snapshot> snapshot, const std::string& sql);

  std::shared_ptr<Snapshot> snapshot;
  std::string from;  // What follows FROM. It renames the columns c1, c2 and so on, since their own names may repeat.
  std::vector<Column> columns;
  bool stores_utf8 = false;
  double estimated_row_count = 0;
  PageRanges ranges;
};

}  // namespace tiercel::postgres
