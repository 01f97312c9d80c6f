// When a scan uses an index, and that it then gives the rows that a whole scan gives.
#include <gtest/gtest.h>

#include <string>

#include "tiercel/tiercel.hpp"

namespace {

class IndexScan : public testing::Test {
 protected:
  void SetUp() override {
    connection_.execute(R"(
      CREATE TABLE t (id BIGINT PRIMARY KEY, a INTEGER, b VARCHAR, f FLOAT, parity INTEGER, UNIQUE (a, b));
      INSERT INTO t SELECT range * 1000, range // 10, 'b' || (range % 10), range / 4, range % 2 FROM range(20000);
      CREATE INDEX by_f ON t (f);
      CREATE INDEX by_parity ON t (parity);
      DELETE FROM t WHERE id = 7000;
      UPDATE t SET id = -1, b = 'patched' WHERE id = 8000;
      INSERT INTO t VALUES (5, NULL, 'in the tail', NULL, 0))");
  }

  std::string text_of(const std::string& sql) {
    std::string text;
    for (const auto& [key, value] : connection_.query(sql).rows<std::string, std::string>())
      text += key + ":" + value + " ";
    return text;
  }

  // With no `use`, the index must not be used.
  void check(const std::string& condition, const std::string& use) {
    SCOPED_TRACE(condition);
    const std::string query = "SELECT id::VARCHAR, b FROM t WHERE " + condition;
    const std::string plan = text_of("EXPLAIN ANALYZE " + query);
    EXPECT_TRUE(use.empty() ? plan.find("found") == std::string::npos : plan.find(use) != std::string::npos) << plan;
    const std::string rows = text_of(query);
    connection_.execute("SET disabled_optimizations = 'index_scans'");
    EXPECT_EQ(text_of("EXPLAIN ANALYZE " + query).find("found"), std::string::npos);
    EXPECT_EQ(text_of(query), rows);
    connection_.execute("SET disabled_optimizations = ''");
  }

  tiercel::Connection connection_ = tiercel::Database().connect();
};

TEST_F(IndexScan, FindsRowsByEqualityAndLists) {
  check("id = 15000000", "(id) found 1 row");
  check("id IN (19999000, 3000, 3000, 5, 1) AND parity = 1", "(id) found 3 rows");
  check("id IN (7000, 8000, -1)", "(id) found 1 row");
  check("a IN (0, 1500) AND b IN ('b1', 'patched', 'b7')", "(a, b) found 4 rows");
  check("f = 2.5", "(f) found 1 row");
}

TEST_F(IndexScan, ScansForPartOfAKeyARangeOrManyRows) {
  check("a = 3", "");
  check("id < 3000", "");
  check("parity = 1", "");
}

TEST_F(IndexScan, AKeyOfSeveralColumnsMakesAGroupingNeedlessUnlessItHasNulls) {
  const std::string query = "EXPLAIN SELECT x, y FROM pairs GROUP BY x, y";
  connection_.execute("CREATE TABLE pairs (x INTEGER, y INTEGER, UNIQUE (x, y))");
  connection_.execute("INSERT INTO pairs VALUES (1, 1), (1, 2), (2, 1)");
  EXPECT_EQ(text_of(query).find("HASH_GROUP_BY"), std::string::npos) << text_of(query);
  connection_.execute("INSERT INTO pairs VALUES (1, NULL), (1, NULL)");
  EXPECT_NE(text_of(query).find("HASH_GROUP_BY"), std::string::npos) << text_of(query);
}

}  // namespace
