#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <functional>
#include <thread>

#include "tiercel/tiercel.hpp"

namespace tiercel {
namespace {

using namespace std::chrono_literals;

tiercel_code code_of(const std::function<void()>& action) {
  try {
    action();
    return TIERCEL_OK;
  } catch (const Error& error) {
    return error.code();
  }
}

class Api : public testing::Test {
 protected:
  template <typename T = std::int64_t>
  T value(std::string_view sql, const auto&... parameters) {
    return connection_.query(sql, parameters...).template value<T>();
  }
  tiercel_code outcome(std::string_view sql, const auto&... parameters) {
    return code_of([&] { connection_.execute(sql, parameters...); });
  }

  Database database_{":memory:", {{"threads", "4"}}};
  Connection connection_ = database_.connect();
};

TEST_F(Api, TypedRowsOutliveATemporaryResult) {
  std::string seen;
  for (auto [name, total] : connection_.query("VALUES ('ann', 1.5), ('a name of some length', NULL)")
                                .rows<std::string_view, std::optional<double>>()) {
    seen += std::string(name) + "=" + (total ? std::to_string(*total) : "none") + ";";
  }
  EXPECT_EQ(seen, "ann=1.500000;a name of some length=none;");
  EXPECT_EQ(code_of([&] { connection_.query("SELECT 1, 2").rows<int>(); }), TIERCEL_ERROR_INVALID_ARGUMENT);
}

TEST_F(Api, UntypedRowsHaveNamesAndTypes) {
  Result result = connection_.query("SELECT 1.25::DECIMAL(15, 2) AS price, NULL::DATE AS day");
  EXPECT_EQ(result.columns()[0].type_name, "DECIMAL(15,2)");
  EXPECT_EQ(result.columns()[1].type, TIERCEL_TYPE_DATE);
  const Row row = *result.begin();
  EXPECT_EQ(row.get<std::string>("price"), "1.25");
  EXPECT_TRUE(row.is_null(1));
  EXPECT_EQ(code_of([&] { row.get<int>("cost"); }), TIERCEL_ERROR_UNKNOWN_COLUMN);
  EXPECT_EQ(code_of([&] { row.get<std::optional<int>>(2); }), TIERCEL_ERROR_INVALID_ARGUMENT);
}

TEST_F(Api, ConversionsAreChecked) {
  EXPECT_EQ(value<std::int8_t>("SELECT -128::HUGEINT"), -128);
  EXPECT_EQ(value<int>("SELECT 12.00"), 12);
  EXPECT_EQ(value<double>("SELECT 0.1"), 0.1);
  EXPECT_EQ(value<double>("SELECT 1234567890123456789012.345678"), 1234567890123456789012.345678);
  EXPECT_EQ(code_of([&] { value<std::int8_t>("SELECT 128"); }), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(code_of([&] { value<unsigned>("SELECT -1"); }), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(code_of([&] { value("SELECT 9223372036854775808"); }), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(code_of([&] { value<int>("SELECT 1.5"); }), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(code_of([&] { value<float>("SELECT 1e300"); }), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(code_of([&] { value<int>("SELECT '1'"); }), TIERCEL_ERROR_TYPE_MISMATCH);
  EXPECT_EQ(code_of([&] { value<Date>("SELECT 1"); }), TIERCEL_ERROR_TYPE_MISMATCH);
  EXPECT_EQ(code_of([&] { value<int>("SELECT NULL::INT"); }), TIERCEL_ERROR_CONVERSION);
  EXPECT_EQ(code_of([&] { value("FROM range(0)"); }), TIERCEL_ERROR_CARDINALITY);
  EXPECT_EQ(code_of([&] { value("FROM range(2)"); }), TIERCEL_ERROR_CARDINALITY);
}

TEST_F(Api, EveryTypeMakesTheRoundTrip) {
  const auto expect_round_trip = [&]<typename T>(const T& sent, std::string_view text) {
    EXPECT_TRUE(value<T>("SELECT ?", sent) == sent) << text;
    EXPECT_EQ(value<std::optional<std::string>>("SELECT ?", sent).value_or("NULL"), text);
  };
  const Date leap_day = std::chrono::year(2024) / 2 / 29;
  expect_round_trip(true, "true");
  expect_round_trip(INT64_MIN, "-9223372036854775808");
  expect_round_trip(UINT64_MAX, "18446744073709551615");
  expect_round_trip(0.1, "0.1");
  expect_round_trip(std::string("é\0';", 5), std::string_view("é\0';", 5));
  expect_round_trip(leap_day, "2024-02-29");
  expect_round_trip(Timestamp(leap_day + 90s), "2024-02-29 00:01:30");
  expect_round_trip(std::optional<int>(), "NULL");
  EXPECT_EQ(value<std::string>("SELECT ?", Decimal{static_cast<std::uint64_t>(-150), -1, 2}), "-1.50");
  EXPECT_EQ(value<Decimal>("SELECT -1.50").high, -1);
  EXPECT_EQ(value<Interval>("SELECT ?", Interval{1, 2, 3}).days, 2);
  const std::vector<std::byte> bytes = {std::byte{0xff}, std::byte{0}};
  EXPECT_EQ(value<std::string>("SELECT ?", bytes), "\\xFF\\x00");
  Result blobs = connection_.query("SELECT ?", bytes);
  EXPECT_EQ((*blobs.begin()).get<Blob>(0)[0], bytes[0]);
}

TEST_F(Api, BadParametersAreRefused) {
  EXPECT_EQ(outcome("SELECT ?"), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(outcome("SELECT ?, ?", 1), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(outcome("SELECT ?; SELECT 2", 1), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(outcome("SELECT ?", "\xff"), TIERCEL_ERROR_CONVERSION);
  EXPECT_EQ(outcome("SELECT ?", Decimal{1, 0, 39}), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(outcome("SELECT ?", Decimal{0, INT64_MAX, 0}), TIERCEL_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(outcome(std::string_view("SELECT 1\0 + 1", 13)), TIERCEL_ERROR_INVALID_ARGUMENT);
  Statement statement = connection_.prepare("SELECT $a");
  EXPECT_EQ(code_of([&] { statement.execute(); }), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(code_of([&] { statement.bind(2, 1); }), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(code_of([&] { statement.bind("b", 1); }), TIERCEL_ERROR_INVALID_ARGUMENT);
}

TEST_F(Api, APreparedStatementSeesEachVersionOfATable) {
  Statement total = connection_.prepare("SELECT sum(x) * $Factor FROM t WHERE x > $least");
  total.bind("least", 0).bind("factor", 2);
  connection_.execute("CREATE TABLE t AS SELECT 1 AS x");
  EXPECT_EQ(total.query().value<int>(), 2);
  connection_.execute("INSERT INTO t VALUES (?)", 1'000'000);  // Outside the range that the first plan relied on.
  EXPECT_EQ(total.query().value<int>(), 2'000'002);
  connection_.execute("CREATE OR REPLACE TABLE t AS SELECT 0.25 AS x");
  EXPECT_EQ(total.query().value<double>(), 0.5);
  EXPECT_EQ(value("SELECT $2 - $1", 1, 10), 9);
}

TEST_F(Api, AScriptStopsAtTheStatementThatFails) {
  EXPECT_EQ(outcome("CREATE TABLE t (x INT NOT NULL); SELEC 1"), TIERCEL_ERROR_SYNTAX);
  EXPECT_EQ(outcome("CREATE TABLE t (x INT NOT NULL); INSERT INTO t VALUES (1);"
                    "INSERT INTO t SELECT nullif(range, 400000) FROM range(500000); INSERT INTO t VALUES (2)"),
            TIERCEL_ERROR_CONSTRAINT);
  EXPECT_EQ(outcome("SELECT 1 // (range - 400000) FROM range(500000); DROP TABLE t"), TIERCEL_ERROR_DIVISION_BY_ZERO);
  EXPECT_EQ(outcome("CREATE OR REPLACE TABLE t AS SELECT 1 // (x - 1) FROM t"), TIERCEL_ERROR_DIVISION_BY_ZERO);
  EXPECT_EQ(value("SELECT sum(x) FROM t"), 1);
}

TEST_F(Api, AnOpenResultKeepsItsSnapshot) {
  constexpr std::int64_t kRows = 1'000'000;
  connection_.execute("CREATE TABLE t AS SELECT range, 'a piece of text ' || range % 7 FROM range(?)", kRows);
  Result result = connection_.query("FROM t");
  connection_.execute("INSERT INTO t VALUES (0, ''); DROP TABLE t; SET threads = 1; CREATE TABLE t AS FROM range(9)");
  std::int64_t next = 0;
  for (const auto [number, text] : result.rows<std::int64_t, std::string_view>()) {
    ASSERT_TRUE(number == next++ && text.back() - '0' == number % 7) << number;
  }
  EXPECT_EQ(next, kRows);
}

TEST_F(Api, AResultLargerThanMemoryStreams) {
  connection_.execute("SET memory_limit = '100MB'");
  ArrowStream stream = connection_.query_arrow("SELECT range, -range FROM range(30000000)");
  std::int64_t row_count = 0;
  for (ArrowArray batch; stream.get()->get_next(stream.get(), &batch) == 0 && batch.release; batch.release(&batch)) {
    EXPECT_EQ(*static_cast<const std::int64_t*>(batch.children[0]->buffers[1]), row_count);
    row_count += batch.length;
  }
  EXPECT_EQ(row_count, 30'000'000);
  EXPECT_EQ((*connection_.query("FROM range(5, 1000000000000)").begin()).get<int>(0), 5);
}

TEST_F(Api, TheHostMayKeepAResultLargerThanTheLimit) {
  connection_.execute("SET memory_limit = '32MiB'");
  ArrowStream stream = connection_.query_arrow("SELECT range FROM range(8000000)");
  std::vector<ArrowArray> kept;
  for (ArrowArray batch; stream.get()->get_next(stream.get(), &batch) == 0 && batch.release;) kept.push_back(batch);
  EXPECT_EQ(value("SELECT count(DISTINCT range * range) FROM range(100000)"), 100'000);
  std::int64_t row_count = 0;
  for (ArrowArray& batch : kept) {
    row_count += batch.length;
    batch.release(&batch);
  }
  EXPECT_EQ(row_count, 8'000'000);
}

TEST_F(Api, RunningOutOfMemoryLeavesTheConnectionUsable) {
  connection_.execute("SET memory_limit = '32MiB'");
  EXPECT_EQ(outcome("CREATE TABLE t AS SELECT random() FROM range(100000000)"), TIERCEL_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(outcome("CREATE TABLE t AS SELECT random() FROM range(100000)"), TIERCEL_OK);
  EXPECT_EQ(outcome("SET memory_limit = '1KB'"), TIERCEL_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(value("SELECT count(*) FROM t"), 100'000);
}

TEST_F(Api, AnInterruptCancelsOnlyWhatIsRunning) {
  connection_.execute("CREATE TABLE t AS SELECT 42::BIGINT AS x");
  Connection other = database_.connect();
  for (const char* endless :
       {"SELECT sum(range % 7) FROM range(1000000000000)", "INSERT INTO t SELECT range % 2 FROM range(1000000000000)",
        "SELECT count(*) FROM range(9000000) a(i), range(900000) b(j) WHERE i * j % 1000003 = 5"}) {
    std::atomic<bool> stopped = false;
    std::thread canceller([&] {
      while (!stopped) {
        std::this_thread::sleep_for(10ms);
        connection_.interrupt();
        EXPECT_EQ(other.query("FROM t").value<int>(), 42);
      }
    });
    EXPECT_EQ(outcome(endless), TIERCEL_ERROR_INTERRUPTED);
    stopped = true;
    canceller.join();
    connection_.interrupt();
    EXPECT_EQ(value("FROM t"), 42);
  }
}

TEST_F(Api, ConnectionsWriteAndReadAtOnce) {
  constexpr int kWriters = 4;
  constexpr int kInserts = 40;
  connection_.execute("CREATE TABLE ledger (amount BIGINT)");
  std::vector<std::jthread> writers;
  for (int writer = 1; writer <= kWriters; ++writer) {
    writers.emplace_back([this, writer] {
      Connection connection = database_.connect();
      for (int i = 0; i < kInserts; ++i) {
        connection.execute("INSERT INTO ledger VALUES ($1), (-$1)", i * writer);
        connection.execute("SET threads = " + std::to_string(writer));
        EXPECT_EQ(connection.query("SELECT sum(amount * range) FROM ledger, range(300)").value<int>(), 0);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(value("SELECT count(*) FROM ledger"), 2 * kWriters * kInserts);
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

void run_on_stack(std::size_t stack_bytes, std::function<void()> body) {
#ifdef __SANITIZE_THREAD__
  stack_bytes += 1 << 20;  // ThreadSanitizer keeps its own state for a thread in the stack's mapping.
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto start = [](void* erased) -> void* {
    (*static_cast<std::function<void()>*>(erased))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_F(Api, DeepNestingOnASmallStackIsAnsweredOrRefused) {
  constexpr std::string_view kShapes[][4] = {
      {"SELECT ", "(", "range", ")"},
      {"SELECT ", "", "range", " + range"},
      {"SELECT ", "abs(", "range", ")"},
      {"SELECT ", "NOT ", "range > 0", ""},
      {"SELECT ", "CASE WHEN range > 0 THEN ", "1", " END"},
      {"SELECT ", "(SELECT ", "1", ")"},
      {"SELECT 1 WHERE true IN (", "FROM (", "SELECT true", " LIMIT 5)"},
  };
  run_on_stack(512 * 1024, [&] {
    for (const auto& [start, opening, middle, closing] : kShapes) {
      for (const int depth : {8, 100, 300, 990, 100'000}) {
        const std::string sql = std::string(start) + repeat(opening, depth) + std::string(middle) +
                                repeat(closing, depth) + (start.ends_with('(') ? ")" : " FROM range(3)");
        const tiercel_code code = outcome(sql);
        EXPECT_TRUE(code == TIERCEL_OK || (depth > 8 && code == TIERCEL_ERROR_LIMIT_EXCEEDED))
            << opening << closing << depth << ": " << tiercel_code_name(code);
      }
    }
  });
}

TEST(ApiOpen, RefusesBadPathsAndSettings) {
  const auto open = [](const char* path, const Database::Settings& settings) {
    return code_of([&] { Database(path, settings).connect(); });
  };
  EXPECT_EQ(open("", {{"Memory_Limit", "1.5 GiB"}, {"access_mode", "read_write"}}), TIERCEL_OK);
  EXPECT_EQ(open("/no/such/folder/sales.db", {}), TIERCEL_ERROR_IO);
  EXPECT_EQ(open("", {{"thread", "1"}}), TIERCEL_ERROR_UNKNOWN_SETTING);
  EXPECT_EQ(open("", {{"access_mode", "read_only"}}), TIERCEL_ERROR_INVALID_ARGUMENT);
}

TEST(ApiScripts, AreSplitAtSemicolonsOutsideQuotes) {
  const SplitScript pieces = split_statements("SELECT ';'; -- ;\nFROM t;; SELECT 'open;");
  EXPECT_EQ(pieces.complete, (std::vector<std::string_view>{"SELECT ';'", "FROM t"}));
  EXPECT_EQ(pieces.rest, "SELECT 'open;");
}

}  // namespace
}  // namespace tiercel
