#include "remote/postgres/snapshot.h"

#include "common/error.h"
#include "common/interruption.h"

namespace tiercel::postgres {
namespace {

constexpr std::size_t kMaxConnections = 16;
constexpr std::chrono::milliseconds kPollTime{20};

constexpr std::string_view kBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";
// They settle how values read as text, and let a result be consumed slowly.
constexpr std::string_view kSettings =
    "SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3; SET LOCAL idle_in_transaction_session_timeout = 0;";
// With this, closing a connection ends its query. Only some servers have it.
constexpr std::string_view kWatchClient =
    "SELECT pg_catalog.set_config('client_connection_check_interval', '1000', true) "
    "WHERE pg_catalog.current_setting('client_connection_check_interval', true) = '0' AND pg_catalog.version() ~ "
    "'linux';";

}  // namespace

Snapshot::Snapshot(std::string connection_string, const std::atomic<bool>& interrupted)
    : connection_string_(std::move(connection_string)), interrupted_(interrupted) {
  idle_.push_back(std::make_unique<Connection>(connection_string_, interrupted_));
  idle_[0]->run(fmt::format("{}{}{}", kBegin, kSettings, kWatchClient));
}

// A change to the table may be queued behind the first connection's lock, and another connection would wait behind that
// for ever. So it gives up, and the first does the work.
void Snapshot::share(const std::string& table) {
  const std::string id = idle_[0]->run("SELECT pg_catalog.pg_export_snapshot()").at(0).at(0);
  joining_sql_ = fmt::format(
      "{}SET TRANSACTION SNAPSHOT {};{}{}SET LOCAL lock_timeout = 200; SELECT FROM {} LIMIT 0; "
      "SET LOCAL lock_timeout TO DEFAULT",
      kBegin, quote_literal(id), kSettings, kWatchClient, table);
  openable_count_ = kMaxConnections - 1;
}

std::unique_ptr<Connection> Snapshot::try_join() const {
  try {
    auto connection = std::make_unique<Connection>(connection_string_, interrupted_);
    connection->run(joining_sql_);
    return connection;
  } catch (const Error&) {
    return nullptr;
  }
}

std::unique_ptr<Connection> Snapshot::take() {
  std::unique_lock lock(mutex_);
  while (failure_ || idle_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    throw_if_interrupted(interrupted_);
    if (openable_count_ == 0) {
      returned_.wait_for(lock, kPollTime);
      continue;
    }
    --openable_count_;
    lock.unlock();
    if (std::unique_ptr<Connection> connection = try_join()) return connection;
    lock.lock();
    openable_count_ = 0;
  }
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Snapshot::with_connection(FunctionRef<void(Connection&)> use) {
  std::unique_ptr<Connection> connection = take();
  try {
    use(*connection);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connection));
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    throw;
  }
  returned_.notify_one();
}

}  // namespace tiercel::postgres
