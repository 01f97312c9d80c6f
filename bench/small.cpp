// What small operations cost through the C interfaces of Tiercel and SQLite, which take turns in one process.
//
// usage: small_bench [--rows LARGE_ROW_COUNT] [--folder FOR_THE_FILES] [--only PART_OF_A_NAME]
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>

#include "tiercel/tiercel.hpp"

namespace {

using Key = std::int64_t;
// Does the operation for one key.
using Operation = std::function<void(Key)>;

constexpr int kRounds = 5;
constexpr Key kSmallRowCount = 10'000;

// The second key of a row. It is as good as random, and no two rows share one.
Key code_of(Key id) { return id * 2'654'435'761 % 4'294'967'296; }

class Engine {
 public:
  virtual ~Engine() = default;
  virtual void run(const std::string& sql) = 0;
  // Binds the key to each parameter but the text and the number of an INSERT, and reads all that comes back.
  virtual Operation prepare(const char* sql) = 0;

  void load(Key row_count, const char* key_type, const std::string& numbers) {
    run(std::string("CREATE TABLE t (id ") + key_type + " PRIMARY KEY, name TEXT, amount DOUBLE)");
    run("CREATE TABLE coded (code BIGINT, name TEXT, amount DOUBLE)");
    const std::string rest =
        ", 'customer ' || (i % 1000), i / 4.0 FROM " + numbers + " LIMIT " + std::to_string(row_count);
    run("INSERT INTO t SELECT i" + rest);
    run("INSERT INTO coded SELECT i * 2654435761 % 4294967296" + rest);
    run("CREATE INDEX by_code ON coded (code)");
  }
};

constexpr std::string_view kName = "a new customer";

class Tiercel final : public Engine {
 public:
  Tiercel(const std::string& path, Key row_count) : connection_(tiercel::Database(path).connect()) {
    load(row_count, "BIGINT", "range(" + std::to_string(row_count) + ") AS r(i)");
    connection_.execute("CHECKPOINT");
  }

  void run(const std::string& sql) override { connection_.execute(sql); }

  Operation prepare(const char* sql) override {
    const auto owner = std::make_shared<tiercel::Statement>(connection_.prepare(sql));
    const bool is_query = std::string_view(sql).starts_with("SELECT");
    return [owner, is_query, statement = owner->handle(), is_insert = owner->parameter_count() == 3](Key key) {
      check(tiercel_bind_int64(statement, 1, key));
      if (is_insert) {
        check(tiercel_bind_text(statement, 2, kName.data(), kName.size()));
        check(tiercel_bind_double(statement, 3, 1.5));
      }
      is_query ? read_row(statement) : check(tiercel_execute(statement, nullptr));
    };
  }

  tiercel::Connection& connection() { return connection_; }

 private:
  static void check(tiercel_error* error) {
    if (error != nullptr) throw tiercel::Error(error);
  }

  static void read_row(tiercel_statement* statement) {
    tiercel_result* result = nullptr;
    bool has_row = false;
    const void* name = nullptr;
    std::size_t size = 0;
    double amount = 0;
    check(tiercel_execute(statement, &result));
    check(tiercel_next_row(result, &has_row));
    check(tiercel_get_bytes(result, 0, &name, &size));
    check(tiercel_get_double(result, 1, &amount));
    check(tiercel_next_row(result, &has_row));
    if (has_row) throw std::runtime_error("Tiercel found a second row");
    tiercel_result_free(result);
  }

  tiercel::Connection connection_;
};

class Sqlite final : public Engine {
 public:
  Sqlite(const std::string& path, Key row_count) {
    sqlite3* database = nullptr;
    const int status = sqlite3_open(path.c_str(), &database);
    database_.reset(database);
    expect(status, SQLITE_OK);
    // With a cache that holds everything, as Tiercel's does.
    run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -4000000");
    load(row_count, "INTEGER", "(WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r) SELECT i FROM r)");
    run("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  void run(const std::string& sql) override {
    expect(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  }

  Operation prepare(const char* sql) override {
    sqlite3_stmt* statement = nullptr;
    expect(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr), SQLITE_OK);
    return [this, statement, owner = std::shared_ptr<sqlite3_stmt>(statement, sqlite3_finalize),
            is_query = sqlite3_column_count(statement) > 0,
            is_insert = sqlite3_bind_parameter_count(statement) == 3](Key key) {
      sqlite3_bind_int64(statement, 1, key);
      if (is_insert) {
        sqlite3_bind_text(statement, 2, kName.data(), kName.size(), SQLITE_STATIC);
        sqlite3_bind_double(statement, 3, 1.5);
      }
      if (is_query) {
        expect(sqlite3_step(statement), SQLITE_ROW);
        sqlite3_column_blob(statement, 0);
        sqlite3_column_double(statement, 1);
      }
      expect(sqlite3_step(statement), SQLITE_DONE);
      sqlite3_reset(statement);
    };
  }

 private:
  void expect(int status, int wanted) const {
    if (status != wanted) throw std::runtime_error(sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

enum class Keys : std::uint8_t { kRandomIds, kRandomCodes, kNewIds, kNewCodes, kEachIdOnce };

struct Case {
  const char* name;
  const char* sql;  // Run unprepared if it has no parameter, with the key in place of any #.
  Keys keys;
  Key count;  // In each round.
  bool in_transaction = false;
};

// Lookups come first, while the tables have the sizes that are printed.
constexpr Case kCases[] = {
    {"lookup by primary key", "SELECT name, amount FROM t WHERE id = ?", Keys::kRandomIds, 50'000},
    {"the same in a transaction", "SELECT name, amount FROM t WHERE id = ?", Keys::kRandomIds, 50'000, true},
    {"lookup by index", "SELECT name, amount FROM coded WHERE code = ?", Keys::kRandomCodes, 50'000},
    {"update by key", "UPDATE t SET amount = amount + 1 WHERE id = ?", Keys::kRandomIds, 1000, true},
    {"delete by key", "DELETE FROM t WHERE id = ?", Keys::kEachIdOnce, 1000, true},
    {"insert, ascending key", "INSERT INTO t VALUES (?, ?, ?)", Keys::kNewIds, 50'000, true},
    {"insert, random key", "INSERT INTO coded VALUES (?, ?, ?)", Keys::kNewCodes, 50'000, true},
    {"insert and commit", "INSERT INTO t VALUES (?, ?, ?)", Keys::kNewIds, 200},
    {"unprepared insert", "INSERT INTO t VALUES (#, 'a new customer', 1.5)", Keys::kNewIds, 2000, true},
    {"unprepared SELECT 1", "SELECT 1", Keys::kRandomIds, 5000},
};

double nanoseconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Operation operation_for(const std::string& sql, Engine& engine) {
  if (sql.find('?') != std::string::npos) return engine.prepare(sql.c_str());
  return [&engine, sql, mark = sql.find('#')](Key key) {
    engine.run(mark == std::string::npos ? sql : std::string(sql).replace(mark, 1, std::to_string(key)));
  };
}

class Race {
 public:
  Race(const std::filesystem::path& folder, Key row_count)
      : row_count_(row_count),
        next_id_(row_count),
        tiercel_(folder.empty() ? ":memory:" : folder / "small.tiercel", row_count),
        sqlite_(folder.empty() ? ":memory:" : folder / "small.sqlite", row_count) {}

  void run(const Case& test) {
    Engine* const engines[] = {&tiercel_, &sqlite_};
    const Operation operations[] = {operation_for(test.sql, tiercel_), operation_for(test.sql, sqlite_)};
    std::vector<double> times[2];
    for (int round = 0; round < kRounds; ++round) {
      std::vector<Key> keys(static_cast<std::size_t>(test.count));
      std::ranges::generate(keys, [&] { return next_key(test.keys); });
      for (std::size_t i = 0; i < 2; ++i) {
        if (test.in_transaction) engines[i]->run("BEGIN");
        times[i].push_back(nanoseconds_for([&] { std::ranges::for_each(keys, std::cref(operations[i])); }) /
                           static_cast<double>(test.count));
        if (test.in_transaction) engines[i]->run("COMMIT");
      }
    }
    const double ours = median(times[0]);
    const double theirs = median(times[1]);
    std::printf("  %-28s %10.0f %10.0f %7.1f\n", test.name, ours, theirs, ours / theirs);
  }

  void run_appender() {
    constexpr Key kRows = 1'000'000;
    tiercel::Appender appender = tiercel_.connection().appender("t");
    const double time = nanoseconds_for([&] {
      for (Key row = 0; row < kRows; ++row) appender.append_row(next_id_++, kName, 1.5);
      appender.flush();
    });
    std::printf("  %-28s %10.0f\n", "appender, for each row", time / kRows);
  }

 private:
  Key next_key(Keys keys) {
    if (keys == Keys::kNewIds) return next_id_++;
    if (keys == Keys::kNewCodes) return code_of(next_id_++);
    if (keys == Keys::kEachIdOnce) return deleted_count_++ * 7919 % row_count_;
    random_ = random_ * 6'364'136'223'846'793'005U + 1;
    const auto id = static_cast<Key>(random_ >> 33) % row_count_;
    return keys == Keys::kRandomIds ? id : code_of(id);
  }

  Key row_count_;
  Key next_id_;
  Key deleted_count_ = 0;
  std::uint64_t random_ = 1;
  Tiercel tiercel_;
  Sqlite sqlite_;
};

void run_races(std::map<std::string, std::string>& options) {
  const auto is_wanted = [&](std::string_view name) { return name.find(options["--only"]) != std::string_view::npos; };
  const auto folder = std::filesystem::path(options["--folder"]) / ("tiercel_small_" + std::to_string(getpid()));
  std::printf("%-30s %10s %10s %7s\n", "nanoseconds", "Tiercel", "SQLite", "ratio");
  for (const Key row_count : {kSmallRowCount, Key{std::stoll(options["--rows"])}}) {
    for (const bool in_file : {false, true}) {
      if (row_count == 0) continue;
      std::printf("%s rows %s\n", std::to_string(row_count).c_str(), in_file ? "in a file" : "in memory");
      std::filesystem::create_directories(folder);
      {
        Race race(in_file ? folder : "", row_count);
        for (const Case& test : kCases) {
          if (is_wanted(test.name)) race.run(test);
        }
        if (is_wanted("appender")) race.run_appender();
      }
      std::filesystem::remove_all(folder);
      std::fflush(stdout);
    }
  }
}

}  // namespace

int main(int count, char** arguments) try {
  std::map<std::string, std::string> options = {{"--rows", "10000000"}, {"--folder", "build"}, {"--only", ""}};
  for (int i = 1; i < count; i += 2) {
    if (i + 1 == count || !options.contains(arguments[i]))
      throw std::runtime_error("the options are --rows, --folder and --only, each with a value");
    options[arguments[i]] = arguments[i + 1];
  }
  run_races(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "small_bench: %s\n", error.what());
  return 1;
}
