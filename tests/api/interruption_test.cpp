// Work that runs outside a query's pipelines can be cancelled too, and then changes nothing.
#include <gtest/gtest.h>

#include "faults/simulated_disk.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

class Interruption : public testing::Test {
 protected:
  Interruption() { run(connection_, "CREATE TABLE t AS SELECT range AS i, hash(range) AS h FROM range(50000)"); }

  // Interrupts the statement when it first touches the disk.
  bool is_cancelled(std::string_view sql) {
    disk_.set_hook([this](DiskStep) {
      connection_.interrupt();
      return false;
    });
    bool cancelled = false;
    try {
      run(connection_, sql);
    } catch (const Error& error) {
      cancelled = error.code() == ErrorCode::kInterrupted;
    }
    disk_.set_hook({});
    return cancelled;
  }

  SimulatedDisk disk_;
  Connection connection_{open_database(disk_, "/d.db")};
};

TEST_F(Interruption, StopsTheBuildingOfAnIndex) {
  EXPECT_TRUE(is_cancelled("CREATE INDEX by_h ON t (h)"));
  EXPECT_TRUE(is_cancelled("ALTER TABLE t ADD UNIQUE (h)"));
  run(connection_, "INSERT INTO t FROM t; CREATE INDEX by_h ON t (h)");
}

TEST_F(Interruption, StopsACheckpoint) {
  run(connection_, "UPDATE t SET h = 0 WHERE i = 7");
  EXPECT_TRUE(is_cancelled("CHECKPOINT"));
  EXPECT_EQ(numbers(connection_, "CHECKPOINT; SELECT i FROM t WHERE h = 0 AND i > 0"), Numbers{7});
}

TEST_F(Interruption, StopsALargeCommit) {
  run(connection_, "BEGIN; INSERT INTO t SELECT range, hash(range) FROM range(200000)");
  EXPECT_TRUE(is_cancelled("COMMIT"));
  EXPECT_EQ(numbers(connection_, "SELECT count(*) FROM t"), Numbers{50000});
}

}  // namespace
}  // namespace tiercel::test
