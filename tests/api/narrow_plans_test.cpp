// Runs the same statements with and without narrow plans, and compares all that a client can see.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "api/narrow/plan_cache.h"
#include "api/row_reader.h"

namespace tiercel {
namespace {

using Parameters = std::vector<Value>;

Value number(std::int64_t value) { return Value::bigint(value); }
Value text(std::string value) { return Value::varchar(std::move(value)); }

std::string describe(Result result) {
  RowReader reader(std::move(result));
  std::string seen = std::to_string(reader.result().kind());
  const Schema& schema = reader.result().schema();
  for (const Field& field : schema) seen += " " + field.name + ":" + field.type.name();
  while (reader.next_row()) {
    for (std::size_t i = 0; i < schema.size(); ++i) seen += "|" + (reader.cell(i).is_null() ? "NULL" : reader.text(i));
  }
  return seen;
}

class Client {
 public:
  explicit Client(std::string_view disabled)
      : connection_(std::make_shared<Database>(":memory:", Settings::defaults())) {
    connection_.run_script("SET disabled_optimizations = '" + std::string(disabled) + "'");
  }

  Result execute(const std::string& sql, const Parameters& parameters) {
    const Statement statement = parse(sql).front();
    const auto [prepared, is_new] = prepared_.try_emplace(sql, connection_, statement);
    if (is_new) {
      EXPECT_FALSE(prepared->second.try_run(parameters));
    }
    std::optional<Result> narrow = prepared->second.try_run(parameters);
    was_narrow = narrow.has_value();
    return narrow ? std::move(*narrow) : connection_.run(statement, parameters);
  }

  std::string outcome(const std::string& sql, const Parameters& parameters) try {
    return describe(execute(sql, parameters));
  } catch (const Error& error) {
    return error.render(sql);
  }

  bool was_narrow = false;

 private:
  Connection connection_;
  std::map<std::string, PlanCache> prepared_;
};

class NarrowPlans : public testing::Test {
 protected:
  std::string both(const std::string& sql, const Parameters& parameters = {}) {
    std::string general = general_.outcome(sql, parameters);
    EXPECT_FALSE(general_.was_narrow);
    EXPECT_EQ(narrow_.outcome(sql, parameters), general)
        << sql << " " << (parameters.empty() ? "" : parameters[0].to_sql());
    return general;
  }
  void ok(std::initializer_list<const char*> statements) {
    for (const char* sql : statements) {
      const std::string outcome = both(sql);
      EXPECT_TRUE(std::isdigit(outcome.front())) << outcome;
    }
  }
  bool is_narrow(const std::string& sql, const Parameters& parameters) {
    narrow_.was_narrow = false;
    both(sql, parameters);
    return narrow_.was_narrow;
  }

  Client narrow_{""};
  Client general_{"narrow_plans"};
};

TEST_F(NarrowPlans, EveryKindOfParameterMeetsEveryTypeOfKey) {
  const Parameters values = {Value(),
                             Value::boolean(true),
                             number(1),
                             number(-129),
                             number(std::int64_t{1} << 40),
                             Value::integral(TypeId::kUBigInt, ~std::uint64_t{0}),
                             Value::integral(Type::decimal(2, 1), 15),
                             Value::floating(TypeId::kDouble, 2.5),
                             Value::floating(TypeId::kDouble, 0),
                             Value::floating(TypeId::kDouble, -0.0),
                             Value::floating(TypeId::kDouble, NAN),
                             Value::integral(TypeId::kDate, 1),
                             Value::integral(TypeId::kTime, 5),
                             Value::integral(TypeId::kTimestamp, 86'400'000'001),
                             Value::interval({1, 0, 0}),
                             Value::interval({0, 30, 0}),
                             text("1"),
                             text("1.5"),
                             text(""),
                             text("1970-01-02"),
                             text("0e9ac5f2-6a4b-4f0c-9d5e-000000000001"),
                             Value::blob("\xff")};
  for (const std::string type :
       {"BOOLEAN", "TINYINT", "INTEGER", "BIGINT", "HUGEINT", "UBIGINT", "DECIMAL(9,2)", "FLOAT", "DOUBLE", "DATE",
        "TIME", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_S", "TIMESTAMP_NS", "INTERVAL", "UUID", "VARCHAR", "BLOB"}) {
    SCOPED_TRACE(type);
    ok({("CREATE OR REPLACE TABLE t (k " + type + " UNIQUE, v INTEGER DEFAULT 3)").c_str()});
    for (const Value& value : values) both("INSERT INTO t (k) VALUES (?)", {value});
    for (const Value& value : values) both("SELECT * FROM t WHERE k = ?", {value});
    both("FROM t");
  }
}

TEST_F(NarrowPlans, ConstraintsDefaultsAndAbortedTransactions) {
  ok({"CREATE SEQUENCE s MAXVALUE 14",
      "CREATE TABLE t (id INTEGER PRIMARY KEY DEFAULT nextval('s'), name TEXT NOT NULL UNIQUE, "
      "age INTEGER CHECK (age >= 0), boss INTEGER REFERENCES t (id), note TEXT DEFAULT upper('a long constant "
      "text'))"});
  const std::string insert = "INSERT INTO t (name, age, boss, note) VALUES (?, ?, ?, DEFAULT)";
  EXPECT_TRUE(is_narrow(insert, {text("ann"), number(1), number(1)}));
  const std::vector<Parameters> rows = {{text("ann"), number(1), Value()},   {Value(), number(1), Value()},
                                        {text("bo"), number(-1), Value()},   {text("bo"), text("x"), Value()},
                                        {text("bo"), number(1), number(99)}, {text("bo"), Value(), number(1)}};
  for (const Parameters& row : rows) {
    ok({"BEGIN"});
    both(insert, row);
    both("SELECT name FROM t WHERE id = ?", {number(1)});
    ok({"COMMIT"});
    both(insert, row);
    ok({"FROM t", "SELECT currval('s')"});
  }
  for (int i = 0; i < 4; ++i) both(insert, {number(i), Value(), Value()});
  ok({"BEGIN READ ONLY"});
  EXPECT_TRUE(both(insert, rows[0]).starts_with("read_only"));
  ok({"COMMIT", "FROM t"});
}

TEST_F(NarrowPlans, FollowWhatTheNameMeans) {
  const std::vector<const char*> changes = {"CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER DEFAULT 1)",
                                            "ALTER TABLE t ALTER v SET DEFAULT 2",
                                            "BEGIN",
                                            "ALTER TABLE t ADD COLUMN w TEXT DEFAULT 'w'",
                                            "SAVEPOINT a",
                                            "ALTER TABLE t DROP COLUMN v",
                                            "ROLLBACK TO a",
                                            "ROLLBACK",
                                            "CREATE TEMP TABLE other (k INTEGER)",
                                            "CREATE TEMP TABLE t (k BIGINT UNIQUE, x DATE)",
                                            "DROP TABLE t",
                                            "CREATE SCHEMA s",
                                            "USE s",
                                            "CREATE TABLE s.t (k TEXT)",
                                            "CREATE INDEX i ON s.t (k)",
                                            "DROP INDEX i",
                                            "ATTACH ':memory:' AS d",
                                            "USE d",
                                            "CREATE TABLE t (z INTEGER, k INTEGER PRIMARY KEY)",
                                            "USE memory",
                                            "CREATE SCHEMA d",
                                            "DROP SCHEMA d",
                                            "DETACH d",
                                            "ALTER TABLE t RENAME TO u",
                                            "CREATE VIEW t AS FROM u",
                                            "CHECKPOINT"};
  std::int64_t key = 0;
  bool in_transaction = false;
  for (const std::string change : changes) {
    SCOPED_TRACE(change);
    ok({change.c_str()});
    in_transaction = change == "BEGIN" || (in_transaction && change != "ROLLBACK");
    for (const std::string table : {"t", "main.t", "d.t", "memory.main.t"}) {
      if (in_transaction && table == "d.t") continue;  // It is unknown, which would abort the transaction.
      both("INSERT INTO " + table + " (k) VALUES (?)", {number(++key)});
      for (const std::int64_t wanted : {key, key - 4})
        both("SELECT * FROM " + table + " WHERE k = ?", {number(wanted)});
    }
  }
}

TEST_F(NarrowPlans, TakeOnlyTheirShapes) {
  ok({"CREATE TABLE t (a INTEGER, b TEXT, c INTEGER DEFAULT -1, PRIMARY KEY (a, b))",
      "INSERT INTO t SELECT range, 'b', CASE WHEN range < 3000 THEN 0 ELSE range % 7 + 1 END FROM range(3100)",
      "CREATE INDEX i ON t (c)", "CREATE TABLE timed (a INTEGER, moment TIMESTAMPTZ DEFAULT now())"});
  const Parameters key = {number(3005), text("b")};
  for (const char* sql :
       {"SELECT c, A AS x, t.c, c FROM t WHERE a = $1 AND b = $2", "FROM t AS u(p) WHERE $2 = b AND u.p = $1",
        "SELECT * EXCLUDE (b), a AS y FROM t WHERE y = ? AND b = ?", "INSERT INTO t VALUES (-5 - 1, $2, $1)"}) {
    EXPECT_TRUE(is_narrow(sql, key)) << sql;
  }
  for (const char* sql : {"SELECT rowid FROM t WHERE a = ? AND b = ?", "SELECT c + 1 FROM t WHERE a = ? AND b = ?",
                          "FROM t WHERE a = ? AND b = ? LIMIT 0", "FROM t TABLESAMPLE 0 ROWS WHERE a = ? AND b = ?",
                          "FROM t WHERE a = ? AND b = ? USING SAMPLE 0 ROWS", "FROM t WHERE a = ? OR b = ? AND false",
                          "FROM t WHERE c = ? AND b = ?", "FROM t WHERE a = $1 AND b = $2 AND a = $1",
                          "SELECT nope FROM t WHERE a = ? AND b = ?", "INSERT INTO t (a, b) VALUES (-?, ?)",
                          "INSERT INTO t VALUES (?, ?)", "INSERT INTO t VALUES (?, ? , 1) ON CONFLICT DO NOTHING"}) {
    EXPECT_FALSE(is_narrow(sql, key)) << sql;
  }
  EXPECT_FALSE(is_narrow("INSERT INTO timed (a) VALUES (?)", {number(1)}));
  EXPECT_TRUE(is_narrow("SELECT a FROM t WHERE c = ?", {number(3)}));
  EXPECT_FALSE(is_narrow("SELECT a FROM t WHERE c = ?", {number(0)}));
  ok({"SET disabled_optimizations = 'narrow_plans'"});
  EXPECT_FALSE(is_narrow("FROM t AS u(p) WHERE $2 = b AND u.p = $1", key));
}

TEST(NarrowResults, KeepTheirRowsAndOutliveTheirDatabase) {
  auto client = std::make_unique<Client>("");
  client->execute("CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT)", {});
  client->execute("INSERT INTO t SELECT range, repeat(range::TEXT, 20) FROM range(3)", {});
  std::vector<Result> results;
  for (const int key : {0, 1, 2}) results.push_back(client->execute("SELECT v FROM t WHERE k = ?", {number(key)}));
  ASSERT_TRUE(client->was_narrow);
  client.reset();
  char digit = '0';
  for (Result& result : results) EXPECT_EQ(describe(std::move(result)), "0 v:VARCHAR|" + std::string(20, digit++));
}

}  // namespace
}  // namespace tiercel
