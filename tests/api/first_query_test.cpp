// What the first query on a file reads.
#include <gtest/gtest.h>

#include "faults/simulated_disk.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

// In reads and locks, for a query of one row group's worth of rows and of all columns.
int count_looks(int row_group_count) {
  SimulatedDisk disk;
  {
    Connection connection(open_database(disk, "/d"));
    run(connection, fmt::format(R"(CREATE TABLE t AS SELECT range AS k, range % 7 AS a, range % 11 AS b, range % 13 AS c
                                   FROM range(2048 * {}); CHECKPOINT;
                                   UPDATE t SET a = 1 WHERE k = 9000; INSERT INTO t FROM t LIMIT 2048 OFFSET 4096)",
                                row_group_count));
  }
  Connection connection(open_database(disk, "/d"));
  int look_count = 0;
  disk.set_hook([&](DiskStep step) {
    look_count += step == DiskStep::kLook ? 1 : 0;
    return false;
  });
  EXPECT_EQ(numbers(connection, "SELECT max(a + b + c) FROM t WHERE k < 2000"), Numbers{28});
  disk.set_hook({});
  return look_count;
}

TEST(FirstQuery, ReadsNoMoreOfALargerTable) { EXPECT_LE(count_looks(1023), count_looks(511) + 8); }

}  // namespace
}  // namespace tiercel::test
