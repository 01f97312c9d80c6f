#include <atomic>
#include <set>

#include "host_fixture.h"

namespace tiercel {
namespace {

using HostFunctionTest = HostFixture;

struct Mean {
  void add(double value) { sum += value, ++count; }
  void merge(const Mean& other) { sum += other.sum, count += other.count; }
  double result() const { return sum / count; }

  double sum = 0;
  int count = 0;
};

// It owns memory, and each live copy holds `alive`.
struct Words {
  void add(std::optional<std::string> word) {
    if (word == "bad") throw std::runtime_error("a bad word");
    words.insert(word.value_or("?"));
  }
  void merge(const Words& other) { words.insert(other.words.begin(), other.words.end()); }
  std::string result() const {
    std::string all;
    for (const std::string& word : words) all += word;
    return all;
  }

  std::shared_ptr<int> alive;
  std::set<std::string> words;
};

TEST_F(HostFunctionTest, ScalarsTakeOverloadsAndNulls) {
  database_.create_function("Twice", [](std::int64_t x) { return 2 * x; });
  database_.create_function("twice", [](std::string_view x) { return std::string(x).append(x); });
  database_.create_function("odd", [](std::optional<int> x, bool flip) -> std::optional<bool> {
    if (x == 0) return std::nullopt;
    return (x.value_or(1) % 2 == 1) != flip;
  });
  database_.create_function("eve", [](Date day) { return Timestamp(day) - std::chrono::hours(1); });
  EXPECT_EQ(answer("SELECT twice(21), TWICE('long enough'::VARCHAR), twice(NULL::INTEGER), eve(DATE '2024-03-01')"),
            "42 long enoughlong enough NULL 2024-02-29 23:00:00");
  EXPECT_EQ(
      answer("SELECT odd(x, f) FROM (VALUES (0, false), (NULL, false), (2, true), (3, NULL), (4, false)) t(x, f)"),
      "NULL; true; true; NULL; false");
  EXPECT_EQ(answer("SELECT count(*) FROM (SELECT CASE WHEN range % 7 > 0 THEN range END x FROM range(300000)) "
                   "WHERE twice(x) IS DISTINCT FROM 2 * x OR twice(x::VARCHAR) IS DISTINCT FROM x::VARCHAR || x"),
            "0");
  EXPECT_EQ(answer("SELECT [twice(x) FOR x IN [1, NULL]]"), "[2, NULL]");
  EXPECT_TRUE(fails("SELECT twice(1, 2)", "no function matches"));
  EXPECT_TRUE(fails("SELECT twise(1)", "did you mean \"twice\""));
  EXPECT_THROW(Database().connect().execute("SELECT twice(1)"), Error);
}

TEST_F(HostFunctionTest, OnlyAVolatileFunctionRunsForEveryRow) {
  std::atomic<int> calls = 0;
  database_.create_function("stable", [&] { return ++calls; });
  database_.create_function("fresh", [&] { return ++calls; }, Volatility::kVolatile);
  EXPECT_EQ(answer("SELECT count(DISTINCT stable()), count(DISTINCT fresh()) FROM range(5000)"), "1 5000");
}

TEST_F(HostFunctionTest, AnExceptionFailsOnlyTheStatementAndOnlyForALiveRow) {
  database_.create_function("picky", [](std::int64_t x) { return x != 3 ? x : throw std::runtime_error("not three"); });
  EXPECT_TRUE(fails("SELECT sum(picky(range)) FROM range(100000)", "invalid_argument: in picky(): not three"));
  EXPECT_EQ(answer("SELECT sum(CASE WHEN range <> 3 THEN picky(range) END) FROM range(5)"), "7");
  EXPECT_EQ(answer("SELECT count(TRY(picky(range))) FROM range(5)"), "4");
}

TEST_F(HostFunctionTest, ARemovedFunctionLastsForItsResultsAndIsMissedByName) {
  auto token = std::make_shared<int>(1);
  database_.create_function("plus", [token](std::int64_t x) { return x + *token; });
  connection_.execute(
      "CREATE VIEW v AS SELECT plus(range) FROM range(3000000); CREATE TABLE t (x INT CHECK (plus(x) > 0))");
  Statement insert = connection_.prepare("INSERT INTO t VALUES (?)");
  for (int x = 0; x < 3; ++x) insert.execute(x);
  {
    Result result = connection_.query("FROM v");
    database_.remove_function("PLUS");
    EXPECT_EQ(token.use_count(), 2);
    std::int64_t last = 0;
    for (auto [x] : result.rows<std::int64_t>()) last = x;
    EXPECT_EQ(last, 3'000'000);
  }
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_TRUE(fails("FROM v", "in view \"v\": there is no function named \"plus\""));
  EXPECT_THROW(insert.execute(4), Error);
}

TEST_F(HostFunctionTest, ARefusedFunctionIsDestroyedOnce) {
  int destroyed = 0;
  const auto create = [&](tiercel_database* database, const char* name, const char* type) {
    const tiercel_scalar_function function{
        .signature = {name, &type, 1, "INTEGER"},
        .context = &destroyed,
        .call = [](void*, auto*, auto*, auto*, auto*) -> tiercel_error* { return nullptr; },
        .destroy = [](void* count) { ++*static_cast<int*>(count); }};
    return code_of(tiercel_create_scalar_function(database, &function));
  };
  EXPECT_EQ(create(database_.handle(), "silent", "STRUCT(a INTEGER[])"), TIERCEL_OK);
  EXPECT_TRUE(fails("SELECT silent({a: [1]})", "gave 0 values for 1 rows"));
  for (const char* name : {"abs", "sum", "coalesce", "now", "row_number", "unnest"}) {
    EXPECT_EQ(create(database_.handle(), name, "INTEGER"), TIERCEL_ERROR_ALREADY_EXISTS) << name;
  }
  EXPECT_EQ(create(database_.handle(), "silent", "STRUCT(a INTEGER[])"), TIERCEL_ERROR_ALREADY_EXISTS);
  EXPECT_EQ(create(database_.handle(), "f", "no type"), TIERCEL_ERROR_UNKNOWN_TYPE);
  EXPECT_EQ(create(database_.handle(), "f", nullptr), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(create(database_.handle(), nullptr, "INTEGER"), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(create(nullptr, "f", "INTEGER"), TIERCEL_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(destroyed, 11);
  database_.remove_function("silent");
  EXPECT_EQ(destroyed, 12);
}

TEST_F(HostFunctionTest, ValuesThatComeWithASchemaAreCast) {
  const tiercel_scalar_function function{
      .signature = {"pair", nullptr, 0, "DECIMAL(4,1)[]"},
      .call = [](void*, auto*, auto*, ArrowSchema* schema, ArrowArray* out) -> tiercel_error* {
        ArrowValue value = Database().connect().query("SELECT [1, NULL]").value<ArrowValue>();
        *schema = value.schema.take();
        *out = value.array.take();
        return nullptr;
      }};
  ASSERT_EQ(code_of(tiercel_create_scalar_function(database_.handle(), &function)), TIERCEL_OK);
  EXPECT_EQ(answer("SELECT pair()"), "[1.0, NULL]");
}

TEST_F(HostFunctionTest, AnAggregateAgreesWithTheBuiltInOneEverywhere) {
  database_.create_aggregate<Mean>("my_mean");
  connection_.execute(
      "CREATE TABLE t AS SELECT range i, CASE WHEN range % 5 > 0 THEN range % 1000 END x FROM range(200000)");
  for (const std::string query : {
           "SELECT F(x) a FROM t",
           "SELECT F(x) a FROM t WHERE i < 0",
           "SELECT i % 10, F(x), F(DISTINCT x % 3), F(x) FILTER (i > 77) FROM t GROUP BY ALL",
           "SELECT hash(i // 2), F(x) FROM t GROUP BY ALL",
           "SELECT i % 2 a, i % 3 b, F(x) FROM t GROUP BY CUBE (a, b)",
           "SELECT i, F(x) OVER (ORDER BY i ROWS 9 PRECEDING), F(x) OVER (PARTITION BY i % 9) FROM t WHERE i < 9000",
           "SELECT (SELECT F(x) FROM t WHERE i = range) FROM range(-2, 7)",
       }) {
    const auto with = [&](std::string_view function) {
      std::string sql = "(" + query + ")";
      for (std::size_t at = 0; (at = sql.find("F(")) != std::string::npos;) sql.replace(at, 1, function);
      return sql;
    };
    EXPECT_EQ(answer("SELECT count(*) FROM (" + with("avg") + " EXCEPT ALL " + with("my_mean") + ")"), "0") << query;
  }
  EXPECT_TRUE(fails("SELECT my_mean(x ORDER BY i) FROM t", "unsupported"));
}

TEST_F(HostFunctionTest, StatesThatOwnMemoryAreAllDestroyed) {
  const auto alive = std::make_shared<int>();
  database_.create_aggregate("words", Words{alive});
  connection_.execute("CREATE TABLE t AS SELECT range i, ['a', 'b', NULL, 'c'][range % 4 + 1] w FROM range(200000)");
  EXPECT_EQ(answer("SELECT i % 2, words(w) FROM t GROUP BY ALL ORDER BY ALL"), "0 ?a; 1 bc");
  EXPECT_EQ(answer("SELECT words(w) OVER (ORDER BY i), words(w) OVER (ORDER BY i ROWS 1 PRECEDING) FROM t WHERE i < 4 "
                   "ORDER BY i"),
            "a a; ab ab; ?ab ?b; ?abc ?c");
  EXPECT_TRUE(fails("SELECT words(if(i = 150000, 'bad', w)) FROM t GROUP BY i % 1000", "in words(): a bad word"));
  EXPECT_EQ(alive.use_count(), 2);
}

TEST_F(HostFunctionTest, ATableFunctionStreamsItsRange) {
  database_.create_table_function("labels", {"n", "label"}, [](std::int64_t count, std::string prefix) {
    return std::views::iota(std::int64_t{0}, count) | std::views::transform([prefix](std::int64_t n) {
             if (prefix.empty() && n == 50'000) throw std::runtime_error("no prefix");
             return std::tuple(n, n != 1 ? std::optional(prefix + std::to_string(n)) : std::nullopt);
           });
  });
  EXPECT_EQ(answer("SELECT label, n FROM labels(1000000000000, 'x') LIMIT 3"), "x0 0; NULL 1; x2 2");
  EXPECT_EQ(answer("SELECT count(*), max(a.n) FROM labels(70000, 'x') a JOIN labels(9, 'x') b USING (label)"), "8 8");
  EXPECT_TRUE(fails("SELECT count(*) FROM labels(70000, '')", "no prefix"));
  EXPECT_TRUE(fails("FROM labels(NULL, 'x')", "an argument is NULL"));
  EXPECT_TRUE(fails("FROM labels(1)", "no function matches"));
}

}  // namespace
}  // namespace tiercel
