// What each rule of the optimizer does to a printed plan. The answers are tested in tests/sql/optimizer.
#include <gtest/gtest.h>

#include <string>

#include "tiercel/tiercel.hpp"

namespace {

class PlanShape : public testing::Test {
 protected:
  void SetUp() override {
    connection_.execute(R"(
      CREATE TABLE regions AS SELECT range AS r_id, 'region ' || range AS r_name FROM range(10);
      CREATE TABLE customers AS
        SELECT range AS c_id, range % 10 AS c_region, 'customer ' || range AS c_name FROM range(500);
      CREATE TABLE orders AS
        SELECT range AS o_id, range % 500 AS o_customer, (range % 97)::INTEGER AS amount,
               CASE WHEN range % 3 > 0 THEN range % 500 END AS referrer
        FROM range(20000))");
  }

  std::string plan(const std::string& sql, const std::string& disabled = "") {
    connection_.execute("SET disabled_optimizations = '" + disabled + "'");
    std::string text;
    for (const auto& [key, value] : connection_.query("EXPLAIN " + sql).rows<std::string, std::string>()) text += value;
    return text;
  }

  testing::AssertionResult shows(const std::string& sql, const std::string& part, const std::string& disabled = "") {
    const std::string text = plan(sql, disabled);
    return testing::AssertionResult(text.find(part) != std::string::npos) << "looking for " << part << " in\n" << text;
  }

  void expect_adds(const std::string& rule, const std::string& sql, const std::string& part) {
    EXPECT_TRUE(shows(sql, part));
    EXPECT_FALSE(shows(sql, part, rule));
  }

  void expect_removes(const std::string& rule, const std::string& sql, const std::string& part) {
    EXPECT_FALSE(shows(sql, part));
    EXPECT_TRUE(shows(sql, part, rule));
  }

  tiercel::Connection connection_ = tiercel::Database().connect();
};

TEST_F(PlanShape, PrintsAnIndentedTree) {
  const std::string text = plan("SELECT c_name, r_name FROM regions r JOIN customers c ON c_region = r_id");
  EXPECT_EQ(text.substr(0, text.find_last_not_of('\n') + 1), R"(HASH_JOIN  (~500 rows)
│  Join Type: INNER
│  Conditions: c_region = r_id
│  Build Side: regions
│  Probe Side: customers
├─ TABLE_SCAN  (~500 rows)
│     Table: customers
│     Columns: c_region, c_name
└─ TABLE_SCAN  (~10 rows)
      Table: regions
      Columns: r_id, r_name)");
}

TEST_F(PlanShape, SimplifiesExpressions) {
  expect_adds("simplify_expressions", "FROM orders WHERE 1 + 1.5 > amount", "Filters: amount <= 2");
  expect_adds("simplify_expressions", "FROM orders WHERE amount = 1 OR amount = 2", "amount IN (1, 2)");
  expect_adds("simplify_expressions",
              "FROM orders, customers WHERE (o_customer = c_id AND amount = 1) OR (o_customer = c_id AND c_region = 2)",
              "Conditions: o_customer = c_id");
  EXPECT_TRUE(shows("FROM orders WHERE 1 > 2", "EMPTY_RESULT"));
}

TEST_F(PlanShape, PushesFiltersDown) {
  expect_adds("filter_pushdown", "FROM (SELECT amount, count(*) FROM orders GROUP BY amount) WHERE amount = 5",
              "Filters: amount = 5");
  EXPECT_FALSE(shows("FROM (FROM orders LIMIT 10) WHERE amount = 5", "Filters:"));
  EXPECT_FALSE(shows("FROM orders JOIN customers ON o_customer = c_id WHERE 100 // amount > 1", "Filters:"));
}

TEST_F(PlanShape, DerivesPredicates) {
  expect_adds("derived_predicates", "FROM orders JOIN customers ON o_customer = c_id WHERE c_id = 7", "o_customer = 7");
  expect_adds("derived_predicates", "FROM orders JOIN customers ON o_id = c_id", "o_id <= 499");
  expect_adds("derived_predicates",
              "FROM orders, customers WHERE (amount = 1 AND c_region = 2) OR (amount = 3 AND c_region = 4)",
              "Filters: amount IN (1, 3)");
}

TEST_F(PlanShape, StrengthensJoins) {
  expect_adds("outer_to_inner_joins", "FROM orders LEFT JOIN customers ON o_customer = c_id WHERE c_region = 1",
              "INNER");
  expect_adds("left_to_anti_joins", "FROM customers LEFT JOIN orders ON referrer = c_id WHERE referrer IS NULL",
              "ANTI");
  expect_adds("mark_to_semi_joins", "FROM orders WHERE referrer IN (SELECT r_id FROM regions)", "SEMI");
  expect_adds("value_facts", "FROM orders WHERE o_customer NOT IN (SELECT r_id FROM regions)", "ANTI");
  EXPECT_TRUE(shows("FROM orders WHERE referrer NOT IN (SELECT r_id FROM regions)", "MARK"));
  expect_removes("relax_single_joins", "SELECT (SELECT c_name FROM customers WHERE c_id = referrer) FROM orders",
                 "SINGLE");
  EXPECT_TRUE(shows("SELECT (SELECT c_name FROM customers WHERE c_region = r_id) FROM regions", "SINGLE"));
  expect_removes("remove_unused_joins", "SELECT amount FROM orders LEFT JOIN customers ON o_customer = c_id", "JOIN");
}

TEST_F(PlanShape, NeedsADomainOnlyBeyondEqualities) {
  const std::string count = "SELECT (SELECT count(*) FROM orders WHERE o_customer ";
  expect_removes("direct_decorrelation", count + "= c_id) FROM (FROM customers LIMIT 9)", "outer rows");
  EXPECT_TRUE(shows(count + "< c_id) FROM (FROM customers LIMIT 9)", "outer rows"));
}

TEST_F(PlanShape, OrdersJoinsAndBuildsOnTheSmallerSide) {
  expect_removes("join_order", "FROM orders, regions, customers WHERE o_customer = c_id AND c_region = r_id",
                 "CROSS_PRODUCT");
  expect_adds("join_order", "FROM customers JOIN orders ON o_customer = c_id", "Build Side: customers");
  expect_adds("join_order", "FROM customers LEFT JOIN orders ON o_customer = c_id", "Join Type: RIGHT");
  expect_adds("join_order", "FROM customers WHERE NOT EXISTS (FROM orders WHERE referrer = c_id)", "RIGHT_ANTI");
}

TEST_F(PlanShape, JoinsMoreTablesThanOneGraphHolds) {
  std::string sql = "SELECT count(*) FROM regions r0";
  for (int i = 1; i < 100; ++i) {
    sql += " JOIN regions r" + std::to_string(i) + " ON r" + std::to_string(i) + ".r_id = r" + std::to_string(i / 2) +
           ".r_id";
  }
  EXPECT_FALSE(shows(sql, "CROSS_PRODUCT"));
  EXPECT_EQ(connection_.query(sql).value<int>(), 10);
}

TEST_F(PlanShape, SendsJoinFiltersWhereTheyRemoveRows) {
  expect_adds("join_filters",
              "FROM customers, (SELECT o_customer, sum(amount) FROM orders GROUP BY ALL) "
              "WHERE o_customer = c_id AND c_region = 1",
              "Join Filters: o_customer IN c_id");
  EXPECT_FALSE(shows("FROM orders JOIN customers ON o_customer = c_id", "Join Filters"));
  EXPECT_FALSE(shows("FROM orders LEFT JOIN customers ON o_customer = c_id AND c_region = 1", "Join Filters"));
}

TEST_F(PlanShape, ReducesAggregation) {
  expect_adds("eager_aggregation",
              "SELECT c_region, sum(amount) FROM orders JOIN customers ON o_customer = c_id GROUP BY ALL",
              "Groups: o_customer");
  expect_adds("reduce_group_keys",
              "SELECT c_id, c_region, avg(amount) FROM orders JOIN customers ON o_customer = c_id GROUP BY ALL",
              "any_value(c_region)");
  expect_removes("remove_unique_groupings", "SELECT DISTINCT o_id, amount FROM orders", "HASH_GROUP_BY");
  expect_removes("merge_aggregates", "SELECT count(amount), count(*) FROM orders", "Aggregates: count(amount)");
  expect_adds("inline_projections", "SELECT sum(v) FROM (SELECT amount + 1 AS v FROM orders)", "sum(amount + 1)");
}

TEST_F(PlanShape, SharesWhatIsDearToRepeat) {
  const std::string totals = "(SELECT o_customer, sum(amount) AS total FROM orders GROUP BY ALL)";
  expect_adds("share_common_subplans", "FROM " + totals + " WHERE total = (SELECT max(total) FROM " + totals + ")",
              "SHARED_SCAN");
  expect_removes("inline_shares", "WITH big AS (FROM orders WHERE amount > 50) FROM big a JOIN big b USING (o_id)",
                 "SHARED_SCAN");
}

TEST_F(PlanShape, ComputesOnlyWhatTheReadersOfACteKeep) {
  const std::string totals = "WITH t AS (SELECT amount, count(*) AS n FROM orders GROUP BY ALL) FROM t a, t b WHERE ";
  expect_adds("filters_into_shares", totals + "a.amount = 1 AND a.n > 5 AND b.amount = 2", "Filters: amount IN (1, 2)");
  EXPECT_FALSE(shows(totals + "a.amount = 1", "Filters:"));
}

TEST_F(PlanShape, EstimatesBothEndsOfARangeTogether) {
  EXPECT_TRUE(shows("FROM (FROM range(1000) LIMIT 1000) WHERE range BETWEEN 500 AND 509", "FILTER  (~10 rows)"));
  // The key draws from the 20 values that are left, so each region still finds its match.
  EXPECT_TRUE(shows("SELECT r.r_id FROM regions r JOIN customers ON c_id = r.r_id + 250 WHERE c_id BETWEEN 240 AND 259",
                    "HASH_JOIN  (~10 rows)"));
}

TEST_F(PlanShape, GroupsByAUniqueTextColumnAlone) {
  connection_.execute(
      "CREATE TABLE users AS SELECT 'user ' || range * 7 % 70001 AS login, range % 9 AS age FROM range(70001)");
  expect_removes("remove_unique_groupings", "SELECT DISTINCT login, age FROM users", "HASH_GROUP_BY");
  connection_.execute("INSERT INTO users VALUES ('user 7', 99)");
  EXPECT_TRUE(shows("SELECT DISTINCT login, age FROM users", "HASH_GROUP_BY"));
}

TEST_F(PlanShape, SkipsRowGroupsBeyondTheBoundOfATopN) {
  connection_.execute("SET threads = 1; CREATE TABLE log AS FROM range(122880 * 3)");
  expect_adds("top_n_scan_bound", "ANALYZE FROM log ORDER BY range // 2 LIMIT 3", "Row Groups: 1/3");
}

TEST_F(PlanShape, FusesASortWithASmallLimit) {
  expect_adds("top_n", "SELECT o_id + 1 FROM orders ORDER BY amount LIMIT 3", "TOP_N");
  EXPECT_FALSE(shows("FROM orders ORDER BY amount LIMIT 10000000", "TOP_N"));
}

TEST_F(PlanShape, WindowsShareASortAndTakeFilters) {
  const std::string ranked =
      "FROM (SELECT *, rank() OVER w AS r, row_number() OVER w AS n FROM orders "
      "WINDOW w AS (PARTITION BY o_customer ORDER BY amount))";
  const std::string text = plan(ranked);
  EXPECT_NE(text.find("WINDOW"), std::string::npos);
  EXPECT_EQ(text.find("WINDOW"), text.rfind("WINDOW"));
  EXPECT_FALSE(shows("SELECT o_id " + ranked, "WINDOW"));
  expect_adds("filter_pushdown", ranked + " WHERE o_customer = 7", "Filters: o_customer = 7");
  EXPECT_FALSE(shows(ranked + " WHERE amount = 7", "Filters:"));
  expect_adds("top_n_per_partition", ranked + " WHERE r < 4", "Top: 3");
  expect_removes("group_whole_partitions", "SELECT sum(amount) OVER (PARTITION BY o_customer) FROM orders", "WINDOW");
}

}  // namespace
