// Concurrent transactions: interleaved by a seed and compared with a model, and on real threads, which is for TSan.
#include "transaction_model.h"

#include <gtest/gtest.h>

#include <thread>

#include "api/prepared_statement.h"
#include "faults/simulated_disk.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

Outcome outcome_of(const auto& action) try {
  action();
  return {};
} catch (const Error& error) {
  return error.code();
}

Result execute(PreparedStatement& statement, const Numbers& parameters) {
  for (std::size_t i = 0; i < parameters.size(); ++i) statement.bind(i + 1, Value::bigint(parameters[i]));
  return statement.execute();
}

// NULL is -1.
Numbers numbers_of(Result result) {
  Numbers values;
  for (RowReader reader(std::move(result)); reader.next_row();) {
    for (std::size_t column = 0; column < reader.result().schema().size(); ++column) {
      values.push_back(reader.cell(column).is_null() ? -1 : static_cast<std::int64_t>(reader.cell(column).integral()));
    }
  }
  return values;
}

struct Client {
  explicit Client(const std::shared_ptr<Database>& database) : connection(std::make_shared<Connection>(database)) {}

  std::shared_ptr<Connection> connection;
  PreparedStatement insert{connection, "INSERT INTO t (k, v) VALUES (?, ?)"};
  PreparedStatement look_up{connection, "FROM t WHERE k = ?"};
};

class Interleaving {
 public:
  Interleaving(std::uint64_t seed, bool in_file) : random_(seed), in_file_(in_file) {
    open();
    run(*clients_[0]->connection, "CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER)");
  }

  void step() {
    who_ = random_() % kConnections;
    const std::uint64_t dice = random_() % 100;
    if (dice < 22) return insert();
    if (dice < 42) return update_or_delete();
    if (dice < 62) return read();
    if (dice < 95) return control();
    if (dice < 97) return alter();
    if (dice < 99 || !in_file_) {
      Connection other(database_);
      return run(other, "CHECKPOINT");
    }
    reopen();
  }

  std::map<Outcome, int> outcome_counts;

 private:
  static constexpr std::size_t kConnections = 4;

  std::int64_t any_key() { return static_cast<std::int64_t>(random_() % 24); }

  void open() {
    database_ = open_database(*disk_, in_file_ ? "/d" : "");
    for (std::size_t i = 0; i < kConnections; ++i) clients_.push_back(std::make_unique<Client>(database_));
  }

  void reopen() {
    std::unique_ptr<SimulatedDisk> after_crash = random_() % 2 == 0 ? disk_->after_power_cut(random_()) : nullptr;
    clients_.clear();
    database_.reset();
    if (after_crash) disk_ = std::move(after_crash);
    model_.disconnect_all();
    open();
  }

  void expect(Outcome wanted, std::string_view what, const auto& action) {
    ++outcome_counts[wanted];
    EXPECT_EQ(outcome_of(action), wanted) << what << " on connection " << who_;
  }
  void expect(Outcome wanted, const std::string& sql) {
    expect(wanted, sql, [&] { run(*clients_[who_]->connection, sql); });
  }

  void insert() {
    const ModelRow row{any_key(), ++last_row_};
    const auto change = [&](ModelTable& table, ModelWrites& writes) {
      table.rows.emplace(last_row_, row);
      writes = {.rows = {last_row_}, .is_insert = true};
    };
    expect(model_.change(who_, change), "INSERT", [&] { execute(clients_[who_]->insert, {row.key, row.value}); });
  }

  void update_or_delete() {
    constexpr const char* kActions[] = {"DELETE FROM t", "UPDATE t SET v = v + 1", "UPDATE t SET k = k + 1"};
    const std::size_t action = random_() % std::size(kActions);
    const std::int64_t first = any_key();
    const std::int64_t last = first + any_key() % 3;
    const auto change = [&](ModelTable& table, ModelWrites& writes) {
      for (auto& [identity, row] : table.rows) {
        if (row.key < first || row.key > last) continue;
        writes.rows.insert(identity);
        ++(action == 1 ? row.value : row.key);
      }
      if (action == 0) std::erase_if(table.rows, [&](const auto& row) { return writes.rows.contains(row.first); });
    };
    expect(model_.change(who_, change), fmt::format("{} WHERE k BETWEEN {} AND {}", kActions[action], first, last));
  }

  void read() {
    const std::optional<std::int64_t> key = random_() % 2 == 0 ? std::optional(any_key()) : std::nullopt;
    const ModelTable& table = model_.view(who_);
    std::map<std::int64_t, std::int64_t> sorted;
    for (const auto& [identity, row] : table.rows) {
      if (row.key == key.value_or(row.key)) sorted.emplace(row.key, row.value);
    }
    Numbers wanted;
    for (const auto& [row_key, value] : sorted) {
      wanted.insert(wanted.end(), {row_key, value});
      if (table.has_third_column) wanted.push_back(-1);
    }
    Client& client = *clients_[who_];
    expect(model_.change(who_, [](ModelTable&, ModelWrites&) {}), "SELECT", [&] {
      EXPECT_EQ(numbers_of(key ? execute(client.look_up, {*key}) : client.connection->run_script("FROM t ORDER BY k")),
                wanted);
    });
  }

  void alter() {
    const bool of_index = random_() % 2 == 0;
    const ModelTable& before = model_.view(who_);
    const std::string sql = of_index
                                ? (before.has_index ? "DROP INDEX by_v" : "CREATE INDEX by_v ON t (v)")
                                : (before.has_third_column ? "ALTER TABLE t DROP w" : "ALTER TABLE t ADD w INTEGER");
    const auto change = [&](ModelTable& table, ModelWrites& writes) {
      (of_index ? table.has_index : table.has_third_column) ^= true;
      writes.alters = true;
    };
    expect(model_.change(who_, change), sql);
  }

  // Mostly what is in order, and sometimes what is not.
  void control() {
    const std::uint64_t dice = random_() % 20;
    if (dice < 8) {
      if (dice != 0) expect(model_.end(who_, true), "COMMIT");
      expect(model_.begin(who_), "BEGIN");
      if (dice > 4) expect(model_.savepoint(who_), "SAVEPOINT s");
      return;
    }
    if (dice < 11) return expect(model_.end(who_, true), "COMMIT");
    if (dice < 12) return expect(model_.end(who_, false), "ROLLBACK");
    if (dice < 16) return expect(model_.savepoint(who_), "SAVEPOINT s");
    if (dice < 19) return expect(model_.roll_back_to(who_), "ROLLBACK TO s");
    expect(model_.release(who_), "RELEASE s");
  }

  std::mt19937_64 random_;
  bool in_file_;
  std::unique_ptr<SimulatedDisk> disk_ = std::make_unique<SimulatedDisk>();
  std::shared_ptr<Database> database_;
  std::vector<std::unique_ptr<Client>> clients_;
  TransactionModel model_{kConnections};
  std::size_t who_ = 0;
  int last_row_ = 0;
};

TEST(ConcurrentTransactions, AgreeWithTheModel) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Interleaving interleaving(seed, /*in_file=*/seed % 4 != 0);
    for (int step = 0; step < 2500; ++step) {
      interleaving.step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const Outcome outcome : {Outcome(), Outcome(ErrorCode::kConflict), Outcome(ErrorCode::kConstraint)}) {
      EXPECT_GT(interleaving.outcome_counts[outcome], 20);
    }
  }
}

constexpr int kAccounts = 8;
constexpr int kTransfersPerThread = 100;

// Each transfer is recorded as a row with a key of its own and no money.
void transfer(const std::shared_ptr<Database>& database, int thread) {
  Client client(database);
  PreparedStatement set(client.connection, "UPDATE t SET v = ? WHERE k = ?");
  std::mt19937 random(static_cast<unsigned>(thread));
  const auto add = [&](std::int64_t amount) {
    const auto account = static_cast<std::int64_t>(random() % kAccounts);
    execute(set, {numbers_of(execute(client.look_up, {account})).at(1) + amount, account});
  };
  for (int done = 0; done < kTransfersPerThread;) {
    run(*client.connection, "BEGIN");
    const Outcome outcome = outcome_of([&] {
      add(-done);
      add(done);
      execute(client.insert, {kAccounts + thread * kTransfersPerThread + done, 0});
    });
    ASSERT_EQ(outcome.value_or(ErrorCode::kConflict), ErrorCode::kConflict);
    run(*client.connection, outcome ? "ROLLBACK" : "COMMIT");
    outcome ? std::this_thread::yield() : void(++done);
  }
}

void audit(const std::shared_ptr<Database>& database, const std::stop_token& stop) {
  Client client(database);
  for (std::int64_t earlier_count = 0; !stop.stop_requested();) {
    run(*client.connection, "BEGIN");
    const Numbers totals = numbers(*client.connection, "SELECT sum(v), count(*) FROM t");
    std::int64_t by_key = 0;
    for (int account = 0; account < kAccounts; ++account)
      by_key += numbers_of(execute(client.look_up, {account})).at(1);
    run(*client.connection, "COMMIT");
    ASSERT_EQ(totals[0], kAccounts * 100);
    ASSERT_EQ(by_key, kAccounts * 100);
    ASSERT_GE(totals[1], std::exchange(earlier_count, totals[1]));
  }
}

TEST(ConcurrentTransactions, TransfersOnThreadsKeepTheTotal) {
  constexpr int kWriters = 3;
  for (const std::string path : {"", "/d"}) {
    SimulatedDisk disk;
    const std::shared_ptr<Database> database = open_database(disk, path);
    Connection connection(database);
    run(connection,
        fmt::format("CREATE TABLE t (k INTEGER PRIMARY KEY, v BIGINT); INSERT INTO t SELECT range, 100 FROM range({})",
                    kAccounts));
    {
      const std::jthread auditor([&](const std::stop_token& stop) { audit(database, stop); });
      const std::jthread checkpointer([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::yield()) run(connection, "CHECKPOINT");
      });
      std::vector<std::jthread> writers;
      for (int thread = 0; thread < kWriters; ++thread) writers.emplace_back(transfer, database, thread);
    }
    const Numbers wanted = {kAccounts * 100, kAccounts + kWriters * kTransfersPerThread};
    EXPECT_EQ(numbers(connection, "SELECT sum(v), count(*) FROM t"), wanted);
    if (path.empty()) continue;
    const std::unique_ptr<SimulatedDisk> after_crash = disk.after_power_cut(0);
    Connection reopened(open_database(*after_crash, path));
    EXPECT_EQ(numbers(reopened, "SELECT sum(v), count(*) FROM t"), wanted);
  }
}

}  // namespace
}  // namespace tiercel::test
