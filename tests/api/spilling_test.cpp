// A query that spills gives the rows that it gives in memory. With force_spilling a piece holds a few thousand rows, so
// these tables need second splits, chunks and several merges.
#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

#include "faults/processes.h"
#include "tiercel/tiercel.hpp"

namespace {

std::string text(tiercel::Connection& connection, const std::string& sql) {
  for (const auto& [value] : connection.query(sql).rows<std::string>()) return value;
  return "";
}

class Spilling : public testing::Test {
 protected:
  Spilling() {
    connection_.execute("SET threads = 3; SET temp_directory = '" + folder_ + "'");
    connection_.execute(R"(
      CREATE TABLE t AS SELECT i, i * 7919 % 50021 AS k, nullif(i % 1009, 5) AS few, if(i % 3 = 0, i, 7) AS skewed,
        if(i % 11 = 0, NULL, 'a text that is not short ' || i * 31 % 20011) AS s, repeat('z', (i % 3)::INT) AS tag,
        (i % 5000 - 2500) / 4 AS d, i::HUGEINT << 70 AS h, to_days((i % 999)::INT) AS span
      FROM range(60000) r(i);
      CREATE TABLE u AS SELECT i AS j, nullif(i * 13 % 70001, 26) AS k, nullif(i % 1500, 9) AS few,
        if(i % 20000 = 1, 7, i) AS skewed, 'a text that is not short ' || i AS s
      FROM range(70000) r(i))");
  }

  void expect_same(const std::string& sql) {
    SCOPED_TRACE(sql);
    connection_.execute("CREATE OR REPLACE TABLE expected AS " + sql);
    connection_.execute("SET force_spilling = true; CREATE OR REPLACE TABLE actual AS " + sql);
    connection_.execute("RESET force_spilling");
    EXPECT_NE(text(connection_, "SELECT count(*)::TEXT FROM expected"), "0");
    EXPECT_EQ(text(connection_, "SELECT count(*)::TEXT FROM actual"),
              text(connection_, "SELECT count(*)::TEXT FROM expected"));
    EXPECT_EQ(text(connection_, "SELECT count(*)::TEXT FROM (FROM expected EXCEPT ALL FROM actual)"), "0");
  }

  void expect_same_order(const std::string& sql) { expect_same("SELECT *, row_number() OVER () FROM (" + sql + ")"); }

  std::string error_of(const std::string& sql) {
    try {
      connection_.execute(sql);
    } catch (const tiercel::Error& error) {
      return error.what();
    }
    return "";
  }

  std::string profile_of(const std::string& sql) {
    std::string profile;
    for (const auto& [key, value] : connection_.query("EXPLAIN ANALYZE " + sql).rows<std::string, std::string>())
      profile += value;
    return profile;
  }

  const tiercel::test::ScratchFolder scratch_;
  const std::string folder_ = scratch_.file("spill");
  tiercel::Database database_{":memory:"};
  tiercel::Connection connection_ = database_.connect();
};

TEST_F(Spilling, SortsAreStable) {
  for (const char* keys : {"k", "few DESC NULLS FIRST", "s, d DESC", "tag", "skewed", "span, h DESC", "i", "i DESC"}) {
    expect_same_order(std::string("FROM t ORDER BY ") + keys);
  }
  expect_same_order("SELECT i, repeat(s, 40) AS wide FROM t WHERE i < 20000 ORDER BY wide OFFSET 15000");
}

TEST_F(Spilling, Groupings) {
  expect_same("SELECT k, count(*), sum(i), avg(d), min(s), max(tag), sum(h), arg_min(s, i) FROM t GROUP BY k");
  expect_same("SELECT s, d, span, count(*) FROM t GROUP BY ALL");
  expect_same("SELECT i // 2, max(s) FROM t GROUP BY 1");
  expect_same("SELECT few, max(repeat(s, 20)) FROM t GROUP BY 1");
  expect_same("SELECT tag, count(DISTINCT s), count(DISTINCT k), min(s) FROM t GROUP BY ROLLUP (tag)");
  expect_same("SELECT DISTINCT k, repeat(s, 3) FROM t");
  expect_same("SELECT s FROM u EXCEPT SELECT s FROM t");
  expect_same("SELECT few FROM u INTERSECT ALL SELECT few FROM t");
}

TEST_F(Spilling, AggregatesThatHoldTheirInput) {
  for (const char* key : {"k", "few", "skewed", "0 * i"}) {
    expect_same(std::string("SELECT median(i), mad(d), median(s), median(h), string_agg(s ORDER BY tag, s), "
                            "string_agg(tag ORDER BY i DESC) FROM t GROUP BY ") +
                key);
  }
  expect_same(R"(SELECT median(i * 7919 % 100003), median(i % 2), quantile_cont(1 / (i - 700.5), 0.3),
    quantile_disc(i * i, 1), quantile_cont(if(i < 100000, i % 2, i << 40), 0.5) FROM range(200000) r(i))");
}

TEST_F(Spilling, JoinsOfEachKind) {
  for (const std::string on : {"u.k = t.k", "u.s = t.s AND j < i", "u.skewed = t.skewed AND (j <> 1 OR i = 59999)"}) {
    for (const std::string kind : {"", "LEFT", "RIGHT", "FULL"}) {
      expect_same("SELECT j, i, u.s, t.s, tag FROM u " + kind + " JOIN t ON " + on);
    }
    for (const char* join : {"u SEMI JOIN t", "u ANTI JOIN t", "t SEMI JOIN u", "t ANTI JOIN u"}) {
      expect_same(std::string("FROM ") + join + " ON " + on);
    }
    expect_same("SELECT j, EXISTS (FROM t WHERE " + on + ") FROM u");
  }
  expect_same_order("SELECT i, j FROM t POSITIONAL JOIN u");
}

TEST_F(Spilling, JoinsThatMustSeeTheWholeBuildSide) {
  expect_same("SELECT j, k IN (SELECT skewed FROM t), s IN (SELECT s FROM t), k IN (SELECT 7 FROM t) FROM u");
  expect_same("SELECT j, few IN (SELECT few FROM t WHERE t.skewed = u.skewed) FROM u");
  expect_same("SELECT j, (SELECT s FROM t WHERE t.skewed = u.skewed AND i + j = 50003) FROM u");
  expect_same("SELECT j, i FROM (FROM u WHERE j < 300) FULL JOIN t ON i BETWEEN j * 300 AND j * 300 + 2");
  expect_same("SELECT j, i FROM u ASOF LEFT JOIN t ON u.skewed = t.skewed AND j >= i");
  expect_same("SELECT j, t.s FROM (FROM u WHERE j % 9 = 0) ASOF JOIN t ON j < t.i");
  connection_.execute("SET force_spilling = true");
  EXPECT_NE(error_of("SELECT (SELECT i FROM t WHERE t.skewed = u.skewed AND (i + j) % 59997 = 2) FROM u")
                .find("more than one row"),
            std::string::npos);
}

TEST_F(Spilling, Windows) {
  for (const char* keys : {"few", "s, tag", "skewed"}) {
    expect_same(std::string("SELECT i, s, row_number() OVER w, lag(s) OVER w, sum(k) OVER w FROM t "
                            "WINDOW w AS (PARTITION BY ") +
                keys + " ORDER BY d)");
  }
  expect_same("FROM t QUALIFY rank() OVER (PARTITION BY few ORDER BY k) <= 20");
}

TEST_F(Spilling, SharedRowsKeepTheirOrder) {
  expect_same_order("WITH c AS MATERIALIZED (FROM t) FROM c UNION ALL FROM c OFFSET 50001");
}

TEST_F(Spilling, OnlyWhatDoesNotFitSpillsAndNothingIsLeft) {
  const std::string sql = "SELECT count(DISTINCT i * 1000000007 || ' is a long key') FROM range(700000) r(i)";
  EXPECT_EQ(profile_of(sql).find("Spilled"), std::string::npos);
  EXPECT_FALSE(std::filesystem::exists(folder_));
  connection_.execute("SET memory_limit = '32MiB'");
  EXPECT_NE(profile_of(sql).find("Spilled"), std::string::npos);
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
  EXPECT_EQ(std::filesystem::status(folder_).permissions(), std::filesystem::perms::owner_all);

  connection_.execute("SET temp_directory = ''");
  EXPECT_NE(error_of(sql).find("a grouping could not allocate"), std::string::npos);
}

TEST_F(Spilling, AnErrorNamesTheOperatorAndTheSetting) {
  connection_.execute("SET force_spilling = true; SET max_temp_directory_size = '1MB'");
  const std::string full = error_of("FROM t ORDER BY k");
  EXPECT_NE(full.find("a sort does not fit"), std::string::npos) << full;
  EXPECT_NE(full.find("pass max_temp_directory_size"), std::string::npos) << full;
  EXPECT_EQ(error_of("SELECT k FROM t WHERE i < 9999 ORDER BY k"), "");  // The failed one holds no space.

  connection_.execute("SET temp_directory = '" + scratch_.file("no/such/folder") + "'");
  const std::string missing = error_of("FROM t JOIN u USING (k)");
  EXPECT_NE(missing.find("a join does not fit"), std::string::npos) << missing;
  EXPECT_NE(missing.find("temp_directory"), std::string::npos) << missing;
}

TEST_F(Spilling, AJoinKeepsThePartitionsThatFit) {
  const std::string sql = R"(SELECT concat_ws(' ', count(*), count(a.i), sum(b.i)) FROM range(900000) a(i)
    FULL JOIN range(400000) b(i) ON a.i * 3000000021 = b.i * 7000000049)";
  const std::string expected = text(connection_, sql);
  connection_.execute("SET memory_limit = '40MiB'");
  EXPECT_EQ(text(connection_, sql), expected);
  EXPECT_NE(profile_of(sql).find("Spilled"), std::string::npos);
  EXPECT_EQ(profile_of(sql).find("of 0 rows"), std::string::npos);
}

TEST_F(Spilling, EightConnectionsShareOneLimit) {
  const std::string sql = R"(SELECT sum(n)::TEXT FROM (SELECT count(*) OVER (PARTITION BY x % 1000 ORDER BY x) AS n FROM
    (SELECT DISTINCT a.i * 1000000007 AS x FROM range(250000) a(i) JOIN range(250000) b(i) ON a.i * a.i = b.i * b.i)))";
  const std::string expected = text(connection_, sql);
  connection_.execute("DROP TABLE t; DROP TABLE u; SET memory_limit = '48MiB'");
  std::vector<std::jthread> clients;
  for (int i = 0; i < 8; ++i) {
    clients.emplace_back([&] {
      tiercel::Connection connection = database_.connect();
      EXPECT_NO_THROW(EXPECT_EQ(text(connection, sql), expected));
    });
  }
}

}  // namespace
