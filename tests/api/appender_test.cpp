#include <gtest/gtest.h>

#include "tiercel/tiercel.hpp"

namespace tiercel {
namespace {

std::string failure_of(const auto& action) try {
  action();
  return "no failure";
} catch (const Error& error) {
  return error.what();
}

#define EXPECT_FAILS(statement, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, failure_of([&] { statement; }))

template <typename... Ts>
std::string bytes_of(Ts... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

// An Arrow array whose buffers are exactly as long as given, for ASan to check. An empty one is null.
struct ArrowColumn {
  ArrowColumn(const char* format, std::int64_t length, const std::vector<std::string>& contents) {
    for (const std::string& bytes : contents) {
      buffers.push_back(bytes.empty() ? nullptr : storage.emplace_back(bytes.begin(), bytes.end()).data());
    }
    schema = {.format = format, .name = "x", .release = [](ArrowSchema*) {}};
    array = {.length = length,
             .null_count = -1,
             .n_buffers = std::ssize(buffers),
             .buffers = buffers.data(),
             .release = [](ArrowArray*) {}};
  }

  std::vector<std::vector<char>> storage;
  std::vector<const void*> buffers;
  ArrowSchema schema;
  ArrowArray array;
};

class Appending : public testing::Test {
 protected:
  std::string text(const std::string& sql) { return connection_.query(sql).value<std::string>(); }
  std::string count() { return text("SELECT count(*) FROM t"); }

  // The column's rows from `offset` on, as text.
  std::string imported(ArrowColumn column, std::int64_t offset = 0) {
    ArrowColumn batch("+s", column.array.length - offset, {""});
    ArrowSchema* field = &column.schema;
    ArrowArray* child = &column.array;
    batch.schema.n_children = batch.array.n_children = 1;
    batch.schema.children = &field;
    batch.array.children = &child;
    batch.array.offset = offset;
    connection_.execute("CREATE OR REPLACE TABLE t (x TEXT)");
    connection_.appender("t").append_arrow(batch.schema, batch.array);
    std::string rows;
    for (auto [row] : connection_.query("FROM t").rows<std::optional<std::string>>())
      rows += row.value_or("NULL") + ";";
    return rows;
  }

  Database database_{":memory:", {{"threads", "4"}}};
  Connection connection_ = database_.connect();
};

TEST_F(Appending, RowsAreCastAndGetDefaults) {
  connection_.execute(
      "CREATE SEQUENCE s; CREATE TABLE \"a b\" (id INTEGER DEFAULT nextval('s'), n DECIMAL(5,1), day DATE, t TEXT)");
  Appender appender = connection_.appender("main.\"a b\"", {"T", "n", "day"});
  appender.append_row("a text that is not inline", 2, "2020-01-02");
  EXPECT_FAILS(appender.append_row("x", 100'000, nullptr), "DECIMAL(5,1)");
  EXPECT_FAILS(appender.append_row("x", 1), "has 2 values");
  EXPECT_FAILS(appender.append_row("x", 1, nullptr, 1), "more values");
  EXPECT_FAILS(appender.append_row("\xff", 1, nullptr), "UTF-8");
  EXPECT_FAILS(appender.append_row("x", 1, Date(std::chrono::days(std::int64_t{1} << 40))), "out of range");
  appender.append_row(1.5, 0.26, std::nullopt);
  EXPECT_EQ(text("SELECT count(*) FROM \"a b\""), "0");
  appender.flush();
  EXPECT_EQ((connection_.query("SELECT concat_ws(',', id, n, day, t) FROM \"a b\"").rows<std::string>().to_vector()),
            (std::vector<std::tuple<std::string>>{{"1,2.0,2020-01-02,a text that is not inline"}, {"2,0.3,1.5"}}));
}

TEST_F(Appending, AFlushIsOneInsert) {
  connection_.execute("CREATE TABLE t (k INTEGER PRIMARY KEY CHECK (k > 0), up INTEGER REFERENCES t (k))");
  Appender appender = connection_.appender("t");
  const auto add = [&](std::optional<int> key, int up) {
    appender.append_row(1, 1);
    appender.append_row(key, up);
    appender.flush();
  };
  EXPECT_FAILS(add(1, 1), "duplicate key");
  EXPECT_FAILS(add(0, 1), "CHECK");
  EXPECT_FAILS(add({}, 1), "NOT NULL");
  EXPECT_FAILS(add(2, 3), "foreign key");
  connection_.execute("BEGIN");
  add(2, 1);
  EXPECT_EQ(count(), "2");
  EXPECT_FAILS(add(3, 1), "duplicate key");
  EXPECT_FAILS(count(), "aborted");
  connection_.execute("ROLLBACK");
  connection_.appender("t").append_row(9, 9);
  EXPECT_EQ(count(), "0");
  add(2, 1);
  EXPECT_EQ(database_.connect().query("SELECT count(*) FROM t").value<int>(), 2);
}

TEST_F(Appending, FollowsItsTable) {
  connection_.execute("CREATE TABLE t (a INTEGER); CREATE VIEW v AS FROM t");
  EXPECT_FAILS((void)connection_.appender("nope"), "unknown_table");
  EXPECT_FAILS((void)connection_.appender("v"), "view");
  EXPECT_FAILS((void)connection_.appender("t", {"b"}), "unknown_column");
  Appender appender = connection_.appender("t");
  appender.append_row(1);
  connection_.execute(
      "ALTER TABLE t ALTER a TYPE TEXT; ALTER TABLE t ADD b TEXT DEFAULT 'b'; CREATE TEMP TABLE t (c DATE)");
  appender.flush();
  EXPECT_EQ(text("SELECT a || b FROM memory.main.t"), "1b");
  appender.append_row(2);
  connection_.execute("DROP TABLE memory.main.t");
  EXPECT_FAILS(appender.flush(), "unknown_table");
}

TEST_F(Appending, FlushesByItselfWhenMemoryIsShort) {
  connection_.execute("SET memory_limit = '32MB'; CREATE TABLE t (k BIGINT, s TEXT)");
  Appender appender = connection_.appender("t");
  const std::string filler(200, 'x');
  for (int row = 0; row < 30'000; ++row) appender.append_row(row, row % 3 == 0 ? nullptr : filler.c_str());
  EXPECT_NE(count(), "0");
  appender.flush();
  EXPECT_EQ(text("SELECT count(s) FROM t WHERE k = rowid AND k % 3 > 0"), "20000");
}

TEST_F(Appending, EveryTypeSurvivesAnArrowStream) {
  std::string columns = "range AS id";
  int period = 2;
  for (const char* value : {"range % 2 = 0",
                            "(range % 200 - 100)::TINYINT",
                            "(range % 999)::SMALLINT",
                            "range::INTEGER",
                            "range::HUGEINT * 1e20::HUGEINT",
                            "(range % 256)::UTINYINT",
                            "(65535 - range % 9)::USMALLINT",
                            "(4294967295 - range)::UINTEGER",
                            "(18446744073709551615 - range)::UBIGINT",
                            "(range / 8)::DECIMAL(12,3)",
                            "range::FLOAT",
                            "range / 3",
                            "DATE '1960-01-01' + range::INTEGER",
                            "make_timestamp(range * 1001)",
                            "make_timestamp(range)::TIMESTAMPTZ",
                            "make_timestamp(range * -999)::TIMESTAMP_S",
                            "'infinity'::TIMESTAMP_MS",
                            "make_timestamp(range)::TIMESTAMP_NS",
                            "make_timestamp(range)::TIME",
                            "to_days(range::INTEGER) + to_microseconds(range)",
                            "md5(range::TEXT)::UUID",
                            "repeat('é', range % 20)",
                            "range::TEXT::BLOB"}) {
    const std::string number = std::to_string(++period);
    columns += ", CASE WHEN range % " + number + " > 0 THEN " + value + " END AS c" + number;
  }
  connection_.execute("CREATE TABLE source AS SELECT " + columns +
                      " FROM range(40000); CREATE TABLE t AS FROM source LIMIT 0");
  connection_.appender("t").append_arrow(connection_.query_arrow("FROM source").get());
  EXPECT_EQ(text("SELECT count(*) FROM t WHERE id = rowid"), "40000");
  EXPECT_EQ(text("SELECT count(*) FROM (FROM source EXCEPT FROM t)"), "0");
}

TEST_F(Appending, AStreamThatFailsLateAddsNothing) {
  constexpr const char* kQuery = "SELECT (range + 2142483648)::INTEGER FROM range(5000001)";
  connection_.execute("SET threads = 1");  // So that it is not computed far ahead.
  connection_.execute("CREATE TABLE t (k INTEGER)");
  Appender appender = connection_.appender("t");
  EXPECT_FAILS(appender.append_arrow(connection_.query_arrow(kQuery).get()), "stream failed");
  EXPECT_FAILS(appender.append_arrow(connection_.query_arrow("SELECT 1, 2").get()), "1 columns but 2 values");
  EXPECT_EQ(count(), "0");
}

constexpr std::int64_t kOne = 1;

TEST_F(Appending, ArrowLayoutsThatTiercelDoesNotExport) {
  EXPECT_EQ(imported({"b", 11, {bytes_of<std::uint16_t>(0x5ff), bytes_of<std::uint16_t>(0x180)}}, 7),
            "true;true;NULL;false;");
  EXPECT_EQ(imported({"n", 2, {}}), "NULL;NULL;");
  EXPECT_EQ(imported({"U", 3, {"", bytes_of(0 * kOne, kOne, kOne, 4 * kOne), "abcd"}}, 1), ";bcd;");
  EXPECT_EQ(imported({"vu", 2, {"", bytes_of(2, 0x6968, 0, 0, 13, 0, 0, 1), "-thirteen byte", bytes_of(14 * kOne)}}),
            "hi;thirteen byte;");
  EXPECT_EQ(imported({"w:2", 2, {"", "abcd"}}), "ab;cd;");
  EXPECT_EQ(imported({"d:4,2,32", 2, {"\1", bytes_of(-1234, 99999)}}), "-12.34;NULL;");
  EXPECT_EQ(imported({"tdm", 1, {"", bytes_of(-86'400'000 * kOne)}}), "1969-12-31;");
  EXPECT_EQ(imported({"tts", 1, {"", bytes_of(61)}}), "00:01:01;");
  EXPECT_EQ(imported({"ttn", 1, {"", bytes_of(1999 * kOne)}}), "00:00:00.000001;");
  EXPECT_EQ(imported({"tsn:Asia/Tokyo", 1, {"", bytes_of(1'000'000'000 * kOne)}}), "1970-01-01 00:00:01+00;");
  EXPECT_EQ(imported({"tDm", 1, {"", bytes_of(1500 * kOne)}}), "00:00:01.5;");
  EXPECT_EQ(imported({"tiM", 1, {"", bytes_of(13)}}), "1 year 1 month;");
  EXPECT_EQ(imported({"tiD", 1, {"", bytes_of(2, 1000)}}), "2 days 00:00:01;");

  ArrowColumn uuid("w:16", 1, {"", "0123456789:;<=>?"});
  const std::string metadata = bytes_of(1, 20) + "ARROW:extension:name" + bytes_of(10) + "arrow.uuid";
  uuid.schema.metadata = metadata.data();
  EXPECT_EQ(imported(std::move(uuid)), "30313233-3435-3637-3839-3a3b3c3d3e3f;");
}

TEST_F(Appending, ArrowDictionaries) {
  ArrowColumn entries("u", 3, {"\3", bytes_of(0, 1, 3, 3), "abb"});
  const auto coded = [&](int second_code) {
    ArrowColumn codes("i", 4, {"\7", bytes_of(1, second_code, 2, -5)});
    codes.schema.dictionary = &entries.schema;
    codes.array.dictionary = &entries.array;
    return codes;
  };
  EXPECT_EQ(imported(coded(0)), "bb;a;NULL;NULL;");
  EXPECT_FAILS(imported(coded(3)), "outside its dictionary");
}

TEST_F(Appending, BadArrowIsRefused) {
  EXPECT_FAILS(imported({"+l", 0, {}}), "invalid_argument: in Arrow column \"x\": a list or a map has one child");
  EXPECT_FAILS(imported({"d:40,0,256", 0, {}}), "decimal (\"d:40,0,256\")");
  EXPECT_FAILS(imported({"?", 0, {}}), "the type \"?\"");
  EXPECT_FAILS(imported({"i", 1, {""}}), "number of buffers");
  EXPECT_FAILS(imported({"i", 1, {"", ""}}), "buffer is missing");
  EXPECT_FAILS(imported({"i", -1, {"", ""}}), "length");
  EXPECT_FAILS(imported({"u", 2, {"", bytes_of(0, 9, 2), "ab"}}), "outside its buffer");
  EXPECT_FAILS(imported({"u", 1, {"", bytes_of(0, 1), "\xff"}}), "UTF-8");
  EXPECT_FAILS(imported({"vu", 1, {"", bytes_of(13, 0, 1, 0), "x", bytes_of(kOne)}}), "buffer that is missing");
  EXPECT_FAILS(imported({"d:2,0,64", 1, {"", bytes_of(100 * kOne)}}), "out of range for DECIMAL(2,0)");
  EXPECT_FAILS(imported({"ttu", 1, {"", bytes_of(-kOne)}}), "out of range for TIME");
  EXPECT_FAILS(imported({"tss:", 1, {"", bytes_of(kOne << 60)}}), "out of range");
}

}  // namespace
}  // namespace tiercel
