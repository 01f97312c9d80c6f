// That scans skip what they should, and that skipping changes neither an answer nor whether a query fails.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "tiercel/tiercel.hpp"

namespace {

constexpr int kRows = 8 * 8192;
constexpr const char* kNoShortcuts = "zone_maps,stored_order,top_n_scan_bound";

class Pruning : public testing::Test {
 protected:
  // Eight row groups of four blocks.
  void SetUp() override {
    connection_.execute(fmt::format(R"(
      SET threads = 1;
      ATTACH ':memory:' AS small (ROW_GROUP_SIZE 8192);
      USE small;
      CREATE TABLE t AS SELECT
        range AS id, -range AS down, range * 1000003 AS sparse, (range // 8 - 3000)::INTEGER AS i,
        (range - 20000) / 8 AS d, ((range - 30000) / 4)::DECIMAL(12, 2) AS price,
        TIMESTAMP '2019-11-20' + to_seconds(range * 1500) AS ts, DATE '1969-12-01' + (range // 100)::INTEGER AS day,
        chr(32 + (range // 600 * 20)::INTEGER) || 'é' || range // 200 % 3 AS name,
        'https://files.example/archive/' || lpad(range::VARCHAR, 6, '0') || repeat('/x', 300) AS url,
        repeat('ü', 127) || lpad((range // 3000)::VARCHAR, 3, '0') AS lengthy,
        CASE WHEN range = 20000 THEN 'middle' WHEN range % 2 = 0 THEN 'first' ELSE 'zlast' END AS word,
        range // 16384 AS part, range % 16384 AS within, range * 7919 % 1000 AS noise
      FROM range({}))",
                                    kRows));
  }

  // The first column of each row, or "error".
  std::string answer(const std::string& sql, const std::string& disabled = "") {
    connection_.execute("SET disabled_optimizations = '" + disabled + "'");
    std::string text;
    try {
      for (const auto& [value] : connection_.query(sql).rows<std::optional<std::string>>()) {
        text += value.value_or("NULL") + "\n";
      }
    } catch (const tiercel::Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("out_of_range") ||
                  std::string_view(error.what()).starts_with("conversion"))
          << sql << ": " << error.what();
      return "error";
    }
    return text;
  }

  std::string plan(const std::string& sql, const std::string& disabled = "") {
    connection_.execute("SET disabled_optimizations = '" + disabled + "'");
    std::string text;
    for (const auto& [key, value] : connection_.query("EXPLAIN ANALYZE " + sql).rows<std::string, std::string>()) {
      text += value;
    }
    return text;
  }

  // It reads so many row groups of t, and more without the named shortcut.
  void expect_reads(int row_groups, const std::string& shortcut, const std::string& sql) {
    SCOPED_TRACE(sql);
    const std::string wanted = fmt::format("Row Groups: {}/8", row_groups);
    EXPECT_NE(plan(sql).find(wanted), std::string::npos) << plan(sql);
    EXPECT_EQ(plan(sql, shortcut).find(wanted), std::string::npos);
    EXPECT_EQ(answer(sql), answer(sql, kNoShortcuts));
    EXPECT_NE(answer(sql), "error");
  }

  void expect_filter_reads(int row_groups, const std::string& condition, const std::string& shortcut = "zone_maps") {
    expect_reads(row_groups, shortcut, "SELECT sum(noise)::VARCHAR FROM t WHERE " + condition);
  }

  void expect_sorts(bool sorts, const std::string& rest) {
    const std::string sql = "SELECT id::VARCHAR FROM t " + rest;
    const std::string text = plan(sql);
    EXPECT_EQ(text.find("ORDER_BY") != std::string::npos || text.find("TOP_N") != std::string::npos, sorts) << text;
    EXPECT_TRUE(answer(sql) == answer(sql, kNoShortcuts)) << sql;
  }

  tiercel::Connection connection_ = tiercel::Database().connect();
};

TEST_F(Pruning, SkipsByListsAndLogic) {
  expect_filter_reads(2, "sparse IN (1000003, 60000180000)", "expression_bounds");
  expect_filter_reads(2, "id < 10 OR ts >= '2022-12-25'", "expression_bounds");
  expect_filter_reads(2, "NOT (id > 10 AND down > -65000)", "expression_bounds");
  expect_filter_reads(2, "d IN (-2400, 5600)", "expression_bounds");
  expect_filter_reads(1, "starts_with(url, 'https://files.example/archive/0123')");
  expect_filter_reads(1, "url LIKE 'https://files.example/archive/0123%x'");
  expect_filter_reads(3, "id < d + 20000", "expression_bounds");
  connection_.execute("UPDATE t SET i = NULL WHERE id = 9000");
  expect_filter_reads(1, "i IS NULL");
  expect_filter_reads(2, "i IS NULL OR id = 0");
  expect_filter_reads(2, "coalesce(i, 99999) > 5000");
}

TEST_F(Pruning, SkipsByMonotoneExpressions) {
  for (const char* condition : {"year(ts) = 2019",
                                "ts::DATE = DATE '2021-03-01'",
                                "date_trunc('month', ts) = '2021-03-01'",
                                "time_bucket(INTERVAL 1 HOUR, ts) = '2021-03-01'",
                                "epoch(ts) < 1574300000",
                                "epoch_ms(ts) < 1574300000000",
                                "ts + INTERVAL 3 DAY < '2020-01-01'",
                                "strftime(ts, '%Y-%m') = '2021-03'",
                                "ts::VARCHAR LIKE '2021-03%'",
                                "ts + INTERVAL 1 MONTH < '2020-02-01'",
                                "day - INTERVAL 1 YEAR < '1969-01-01'",
                                "date_diff('day', ts, TIMESTAMP '2020-01-01') > 0",
                                "abs(id - 30000) < 5",
                                "abs(d) < 5",
                                "CASE WHEN id < 9 THEN 1 WHEN id < 30000 THEN 2 END = 1",
                                "id + 1 > 65000",
                                "5 - id > 0",
                                "id // 10 = 2000",
                                "id * -2 > -9",
                                "id / 3 < 5",
                                "id - down < 9",
                                "floor(d) = 7",
                                "round(price, 1) = 7",
                                "d::INTEGER = 7",
                                "day + 1 = '1970-01-01'",
                                "left(url, 34) = 'https://files.example/archive/0123'",
                                "substr(url, 1, 34) = 'https://files.example/archive/0123'"}) {
    expect_filter_reads(1, condition, "expression_bounds");
  }
  expect_filter_reads(1, "name[:1] = ' '");
  // Two of them hold the turn of a year, where a month can be any.
  expect_filter_reads(3, "year(ts) = 2021 AND month(ts) = 3", "expression_bounds");
  expect_filter_reads(2, "part % 4 = 1", "expression_bounds");
}

TEST_F(Pruning, KnowsThatAddingMonthsReordersTheLastDaysOfOne) {
  connection_.execute(R"(CREATE OR REPLACE TABLE t AS
                         SELECT TIMESTAMP '2021-01-27 13:00' + to_seconds(range * 8) AS ts FROM range(65536))");
  for (const char* hour : {"01", "09", "15", "23"}) {
    for (const char* shape : {"SELECT count(*)::VARCHAR FROM t WHERE ts + INTERVAL 1 MONTH < '2021-02-28 {}:00'",
                              "SELECT count(*)::VARCHAR FROM t WHERE ts - INTERVAL 2 MONTH > '2020-11-30 {}:00'",
                              "SELECT max(ts + INTERVAL 1 MONTH)::VARCHAR FROM t WHERE ts < '2021-01-31 {}:00'"}) {
      const std::string sql = fmt::format(fmt::runtime(shape), hour);
      EXPECT_EQ(answer(sql), answer(sql, kNoShortcuts)) << sql;
    }
  }
}

TEST_F(Pruning, DropsASortThatSortedByGives) {
  connection_.execute(R"(UPDATE t SET d = 'NaN' WHERE id % 1000 = 1; UPDATE t SET d = NULL WHERE id % 1000 = 2;
                         UPDATE t SET i = NULL WHERE id % 100 = 3)");
  for (const std::string keys :
       {"word, noise", "d DESC", "i NULLS FIRST, noise DESC", "date_trunc('month', ts), noise"}) {
    connection_.execute("ALTER TABLE t SET SORTED BY (" + keys + ")");
    expect_sorts(true, "ORDER BY " + keys);
    connection_.execute("OPTIMIZE t");
    expect_sorts(false, "WHERE id % 3 = 0 ORDER BY " + keys);
    expect_sorts(false, "ORDER BY " + keys + " LIMIT 9 OFFSET 9000");
    expect_sorts(true, "ORDER BY " + keys + ", id");
  }
  expect_sorts(false, "ORDER BY date_trunc('month', ts)");
  for (const char* keys : {"date_trunc('day', ts), noise", "date_trunc('month', ts), noise DESC", "noise"}) {
    expect_sorts(true, fmt::format("ORDER BY {}", keys));
  }
  connection_.execute("DELETE FROM t WHERE id % 7 = 0; UPDATE t SET part = 0 WHERE id % 7 = 1");
  expect_sorts(false, "ORDER BY date_trunc('month', ts), noise");
  connection_.execute("UPDATE t SET noise = 500 WHERE id = 1");
  expect_sorts(true, "ORDER BY date_trunc('month', ts), noise");
}

TEST_F(Pruning, KeepsASortThatSortedByOnlySeemsToGive) {
  connection_.execute("CREATE OR REPLACE TABLE t SORTED BY (k::INTEGER) AS SELECT id, id::VARCHAR AS k FROM t");
  connection_.execute("INSERT INTO t VALUES (-1, 'x'); OPTIMIZE t");
  EXPECT_EQ(answer("SELECT k FROM t ORDER BY k::INTEGER"), "error");

  // The keys differ only past the length that is kept of them.
  connection_.execute(R"(CREATE OR REPLACE TABLE t AS
                         SELECT range AS id, repeat('x', 600) || 9 - range // 2048 AS k FROM range(8192);
                         ALTER TABLE t SET SORTED BY (k); CHECKPOINT)");
  EXPECT_TRUE(answer("SELECT id::VARCHAR FROM t ORDER BY k") == answer("SELECT id::VARCHAR FROM t ORDER BY k", "all"));
}

TEST_F(Pruning, SkipsByParameters) {
  std::string text;
  for (const auto& [key, value] :
       connection_.query("EXPLAIN ANALYZE SELECT sum(noise) FROM t WHERE year(ts) = ? OR id = ?", 2019, 65000)
           .rows<std::string, std::string>()) {
    text += value;
  }
  EXPECT_NE(text.find("Row Groups: 2/8"), std::string::npos) << text;
}

TEST_F(Pruning, SkipsByDictionaries) {
  expect_filter_reads(1, "word = 'middle'", "dictionary_pruning");
  expect_filter_reads(1, "word LIKE 'm%'", "dictionary_pruning");
  connection_.execute("UPDATE t SET word = 'middle' WHERE id = 5");
  expect_filter_reads(2, "word IN ('middle', 'other')", "dictionary_pruning");
}

TEST_F(Pruning, SkipsBetweenTheKeysOfAJoin) {
  connection_.execute("CREATE TABLE few AS FROM t WHERE id IN (5, 30000, 65000)");
  for (const char* key : {"sparse", "url", "ts", "d"}) {
    expect_reads(3, "join_key_lists", fmt::format("SELECT sum(t.noise)::VARCHAR FROM t JOIN few USING ({})", key));
  }
  expect_reads(3, "zone_maps", "SELECT sum(t.noise)::VARCHAR FROM t JOIN few USING (id)");
  connection_.execute("CREATE TABLE many AS SELECT url FROM t WHERE id BETWEEN 9000 AND 11000");
  expect_reads(1, "join_key_lists", "SELECT sum(t.noise)::VARCHAR FROM t JOIN many USING (url)");
}

TEST_F(Pruning, KeepsARowGroupInWhichAConditionFails) {
  connection_.execute("UPDATE t SET i = 2147483647 WHERE id = 60000");
  EXPECT_EQ(answer("SELECT count(*)::VARCHAR FROM t WHERE i + i < -5990"), "error");
  EXPECT_EQ(answer("SELECT count(*)::VARCHAR FROM t WHERE i + i > 0 AND year(ts + to_days(i)) = 0"), "error");
  EXPECT_EQ(answer("SELECT count(*)::VARCHAR FROM t WHERE i + i > 0 AND i::SMALLINT < -2000"), "error");
  expect_filter_reads(2, "id <> 60000 AND i + i < -5990");
}

TEST_F(Pruning, TakesTotalsFromZoneMaps) {
  const std::string totals = "SELECT concat_ws(' ', count(*), count(i), min(ts::DATE), max(name), max(d)) FROM t ";
  expect_reads(0, "zone_map_aggregates", totals);
  expect_reads(2, "zone_map_aggregates", totals + "WHERE id BETWEEN 100 AND 60000");
  connection_.execute("DELETE FROM t WHERE id IN (20000, 65535)");
  expect_reads(0, "zone_map_aggregates", "SELECT count(*)::VARCHAR FROM t");
  expect_reads(1, "zone_map_aggregates", "SELECT max(id)::VARCHAR FROM t");
  connection_.execute("UPDATE t SET id = 7 WHERE id = 0");
  expect_reads(1, "zone_map_aggregates", "SELECT min(id)::VARCHAR FROM t");
}

TEST_F(Pruning, DropsASortThatTheRowsHave) {
  for (const char* rest :
       {"ORDER BY id", "ORDER BY id DESC", "ORDER BY down", "ORDER BY down DESC, noise",
        "WHERE noise < 9 ORDER BY url DESC LIMIT 300 OFFSET 5", "ORDER BY name", "ORDER BY rowid DESC",
        "ORDER BY part, within", "ORDER BY part DESC, within DESC", "ORDER BY day, ts"}) {
    expect_sorts(false, rest);
  }
  for (const char* rest : {"ORDER BY day DESC", "ORDER BY within", "ORDER BY part, down", "ORDER BY day, noise",
                           "ORDER BY part, within DESC", "ORDER BY lengthy"}) {
    expect_sorts(true, rest);
  }
  connection_.execute("DELETE FROM t WHERE id % 1000 = 0; INSERT INTO t (id, down) VALUES (70000, 5)");
  expect_sorts(false, "ORDER BY id DESC");
  expect_sorts(true, "ORDER BY down");
  connection_.execute("UPDATE t SET id = 3 WHERE id = 7");
  expect_sorts(true, "ORDER BY id");
}

TEST_F(Pruning, ReadsTheBestRowGroupFirstForATopN) {
  for (const char* key : {"day DESC", "name DESC", "d DESC", "ts::DATE DESC", "5 - i"}) {
    expect_reads(1, "best_first_top_n", fmt::format("SELECT id::VARCHAR FROM t ORDER BY {} LIMIT 5", key));
  }
}

TEST_F(Pruning, CountsTheBytesThatItReads) {
  const std::string text = plan("SELECT count(*) FROM t WHERE id >= 8192");
  EXPECT_NE(text.find("Bytes: 0 bytes/"), std::string::npos) << text;
  EXPECT_EQ(plan("SELECT sum(id) FROM t WHERE id >= 8192").find("Bytes: 0 bytes/"), std::string::npos);
}

// Random conditions, whose constants are values that the table has, on a table that grows ever more awkward.
class PruningProperty : public Pruning, public testing::WithParamInterface<int> {
 protected:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }
  // Often next to the edge of a block.
  int pick_row() { return below(2) == 0 ? below(kRows) : (below(kRows / 2048) * 2048 + kRows - below(2)) % kRows; }

  std::string pick_term() {
    const std::string number = pick({"id", "down", "sparse", "i", "d", "price", "d::FLOAT", "part", "rowid"});
    const std::string moment = pick({"ts", "day", "ts::TIMESTAMP_S", "ts::TIMESTAMP_NS", "ts::TIMESTAMPTZ"});
    const std::string text = pick({"name", "url", "lengthy", "word"});
    switch (below(4)) {
      case 0:
        return pick({number, moment, text});
      case 1:
        return fmt::format(fmt::runtime(pick({"{0} + 1",
                                              "7 - {0}",
                                              "-{0}",
                                              "{0} * -3",
                                              "{0} * 100000",
                                              "{0} // 7",
                                              "{0} // -9",
                                              "{0} / 3",
                                              "9 / {0}",
                                              "{0} % 5",
                                              "abs({0})",
                                              "abs({0} - 9)",
                                              "CASE WHEN {0} < 5 THEN -{0} WHEN i > 0 THEN 7 END",
                                              "CASE WHEN i < 100 THEN {0} * 100000 ELSE {0} END",
                                              "{0} + i",
                                              "{0} - d",
                                              "floor({0})",
                                              "round({0}, -2)",
                                              "trunc({0})",
                                              "{0}::SMALLINT",
                                              "try_cast({0} AS TINYINT)",
                                              "{0}::DECIMAL(9, 1)",
                                              "{0}::VARCHAR",
                                              "coalesce({0}, 0)",
                                              "{0} * {0}",
                                              "to_timestamp({0})"})),
                           "(" + number + ")");
      case 2:
        return fmt::format(
            fmt::runtime(pick({pick({"year", "quarter", "month", "day", "dayofweek", "isodow", "week", "yearweek",
                                     "dayofyear", "century", "hour", "minute", "epoch", "epoch_ms", "isoyear"}) +
                                   "({})",
                               "date_trunc('" + pick({"year", "week", "hour"}) + "', {})",
                               "strftime({}, '" + pick({"%Y-%m-%d %H", "%Y%m", "%m", "%Y %d"}) + "')", "{}::DATE",
                               "{}::VARCHAR", "{} + INTERVAL 1 MONTH", "{} - INTERVAL '13 months 5 hours'",
                               "date_diff('" + pick({"year", "week", "hour"}) + "', {}, DATE '2021-01-31')",
                               "date_diff('month', DATE '2021-01-31', {})", "{} - INTERVAL 9 HOUR",
                               "time_bucket(INTERVAL 5 DAY, {}::TIMESTAMP)"})),
            moment);
      default:
        return fmt::format(fmt::runtime(pick({"{}[:1]", "{}[:-1]", "left({}, 35)", "left({}, -2)", "left({}, 129)",
                                              "substr({}, 1, 2)", "substr({}, 2, 2)", "upper({})", "length({})"})),
                           text);
    }
  }

  std::string pick_value(const std::string& term) {
    std::string literal = answer(fmt::format(
        "SELECT '''' || replace(try({0})::VARCHAR, '''', '''''') || '''::' || typeof({0}) FROM t WHERE rowid = {1}",
        term, pick_row()));
    return literal.empty() || literal == "error" ? "NULL" : literal;
  }

  std::string pick_condition(int depth) {
    if (depth > 0 && below(2) == 0) {
      return fmt::format("{}({} {} {})", pick({"", "", "NOT "}), pick_condition(depth - 1), pick({"AND", "OR"}),
                         pick_condition(depth - 1));
    }
    const std::string term = "(" + pick_term() + ")";
    const std::string negation = pick({"", "", "NOT"});
    switch (below(8)) {
      case 0:
        return fmt::format("{} IS {} NULL", term, negation);
      case 1:
        return fmt::format("{} {} IN ({}, {})", term, negation, pick_value(term), pick_value(term));
      case 2:
        return fmt::format("{}::VARCHAR {} LIKE ({}::VARCHAR)[:{}] || '%'", term, negation, pick_value(term),
                           below(40));
      default:
        return fmt::format("({} {} {})", term,
                           pick({"=", "=", "<", "<=", ">", ">=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}),
                           pick_value(term));
    }
  }

  void change_rows() {
    const int first = pick_row();
    const std::string rows = fmt::format("rowid BETWEEN {} AND {}", first, first + (below(2) == 0 ? 1 : below(9000)));
    const std::string assignment = pick({"i = NULL",
                                         "i = 2147483647",
                                         "i = -2147483648",
                                         "d = 'nan'",
                                         "d = 'inf'",
                                         "d = '-inf'",
                                         "d = -0.0::DOUBLE",
                                         "d = NULL",
                                         "d = 1e300",
                                         "ts = 'infinity'",
                                         "ts = '-infinity'",
                                         "ts = NULL",
                                         "ts = '0044-03-15 (BC)'",
                                         "day = 'infinity'",
                                         "day = '12000-01-01'",
                                         "name = NULL",
                                         "name = ''",
                                         "name = '\U0010FFFF'",
                                         "url = 'h'",
                                         "lengthy = lengthy || 'ü'",
                                         "word = 'middle'",
                                         "id = 9223372036854775807",
                                         "price = NULL"});
    connection_.execute(fmt::format("UPDATE t SET {} WHERE {}", assignment, rows));
    if (below(3) == 0) connection_.execute(fmt::format("DELETE FROM t WHERE rowid // 300 = {}", pick_row() / 300));
    if (below(4) == 0) connection_.execute(fmt::format("INSERT INTO t FROM t WHERE rowid = {}", pick_row()));
  }

  std::string pick_query() {
    const std::string where = below(5) == 0 ? "" : "WHERE " + pick_condition(2);
    const std::string term = pick_term();
    switch (below(6)) {
      case 0:
        return fmt::format("SELECT concat_ws(' ', min({0}), max({0}), count({0}), count(*)) FROM t {1}", term, where);
      case 1:
        return fmt::format("SELECT {}({})::VARCHAR FROM t {}", pick({"min", "max"}), term, where);
      case 2:
        return fmt::format("SELECT rowid::VARCHAR FROM t {} ORDER BY {} {} NULLS {} LIMIT 70", where, term,
                           pick({"ASC", "DESC"}), pick({"FIRST", "LAST"}));
      default:
        return "SELECT concat_ws(' ', count(*), sum(rowid)) FROM t " + where;
    }
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(PruningProperty, ChangesNoAnswerAndNoError) {
  connection_.execute(fmt::format("SET threads = {}", 1 + GetParam() % 2 * 3));
  int skipping_count = 0;
  constexpr int kQueries = 150;
  for (int round = 0; round < kQueries; ++round) {
    if (round % 8 == 7) change_rows();
    const std::string sql = pick_query();
    const std::string expected = answer(sql, kNoShortcuts);
    // A LIMIT may stop before the row that fails.
    if (expected == "error" && sql.find("LIMIT") != std::string::npos) continue;
    ASSERT_EQ(answer(sql), expected) << sql;
    if (expected == "error") continue;
    const std::string text = plan(sql);
    const std::size_t counts = text.find("Row Groups: ");
    skipping_count += counts != std::string::npos && text[counts + 12] < '8' ? 1 : 0;
  }
  EXPECT_GT(skipping_count, kQueries / 4);
}

INSTANTIATE_TEST_SUITE_P(Seeds, PruningProperty, testing::Range(0, 2));

}  // namespace
