// A table in a file may be several times larger than memory_limit.
#include <gtest/gtest.h>

#include <filesystem>

#include "common/system.h"
#include "tiercel/tiercel.hpp"

namespace {

namespace fs = std::filesystem;

class LargerThanMemory : public testing::Test {
 protected:
  static constexpr std::int64_t kRows = 3'000'000;

  LargerThanMemory() { fs::create_directories(folder_); }
  ~LargerThanMemory() override { fs::remove_all(folder_); }

  static tiercel::Connection open(const std::string& path, int thread_count) {
    tiercel::Connection connection = tiercel::Database(path).connect();
    connection.execute("SET memory_limit = '48MB'; SET threads = " + std::to_string(thread_count));
    return connection;
  }

  // About 180 MB in memory.
  static void load(tiercel::Connection& connection) {
    connection.execute(
        "CREATE TABLE t AS SELECT range * 4294967311 + 1 AS a, range * 4294967357 + 2 AS b, "
        "range * 4294967371 + 3 AS c, 'this is the text of row ' || range AS note FROM range(" +
        std::to_string(kRows) + ")");
  }

  static std::int64_t number(tiercel::Connection& connection, const std::string& sql) {
    for (const auto& [value] : connection.query(sql).rows<std::int64_t>()) return value;
    return -1;
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / ("tiercel-large-" + std::to_string(tiercel::process_id()));
};

TEST_F(LargerThanMemory, ATableIsLoadedAndScanned) {
  tiercel::Connection without_file = open(":memory:", 1);
  EXPECT_THROW(load(without_file), tiercel::Error);

  const std::string path = (folder_ / "large.db").string();
  tiercel::Connection loader = open(path, 1);
  load(loader);
  tiercel::Connection reader = open(path, 3);
  for (tiercel::Connection* connection : {&loader, &reader}) {
    EXPECT_EQ(number(*connection, "SELECT count(*) FROM t WHERE (b - a) // 46 = (c - b) // 14 AND note LIKE '%row%'"),
              kRows);
    // These keep text from segments that are evicted long before the query ends.
    EXPECT_EQ(number(*connection, "SELECT substr(max(note), 25)::BIGINT FROM t WHERE a + b + c > 0"), 999'999);
    EXPECT_EQ(number(*connection,
                     "SELECT count(*) FROM t JOIN (FROM t WHERE a % 1000 = 1) few USING (note) WHERE t.b = few.b"),
              kRows / 1000);
  }
}

TEST_F(LargerThanMemory, WideRowsAreLoadedChangedAndCopied) {
  tiercel::Connection connection = open((folder_ / "wide.db").string(), 2);
  connection.execute(
      "CREATE TABLE t AS SELECT range AS i, repeat(lpad(range::VARCHAR, 10, '.'), 100) AS text FROM range(90000)");
  connection.execute("INSERT INTO t VALUES (-1, ''); DELETE FROM t WHERE i % 3 = 0; CHECKPOINT");
  connection.execute("ATTACH '" + (folder_ / "backup.db").string() + "'; COPY FROM DATABASE wide TO backup");
  EXPECT_EQ(number(connection, "SELECT count(*) FROM backup.t WHERE ltrim(right(text, 10), '.') = i::VARCHAR"), 60'000);
}

TEST_F(LargerThanMemory, SmallRowGroupsGoToTheFileToo) {
  tiercel::Connection connection = open(":memory:", 2);
  connection.execute("ATTACH '" + (folder_ / "small.db").string() + "' (ROW_GROUP_SIZE 8192); USE small");
  load(connection);
  EXPECT_EQ(number(connection, "SELECT count(*) FROM t WHERE (b - a) // 46 = (c - b) // 14"), kRows);
}

}  // namespace
