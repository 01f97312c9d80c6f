// Databases, connections and their options.
#include <algorithm>

#include "api/adbc/objects.h"

namespace tiercel::adbc {
namespace {

constexpr std::string_view kAutocommit = "adbc.connection.autocommit";
constexpr std::string_view kReadOnly = "adbc.connection.readonly";
constexpr std::string_view kCatalog = "adbc.connection.catalog";
constexpr std::string_view kSchema = "adbc.connection.db_schema";
constexpr std::string_view kIsolation = "adbc.connection.transaction.isolation_level";
constexpr std::string_view kLevelPrefix = "adbc.connection.transaction.isolation.";

bool is_path(std::string_view key) { return key == "uri" || key == "path"; }

// Snapshot isolation gives all that these promise.
void check_isolation(std::string_view level) {
  for (const std::string_view met : {"default", "read_uncommitted", "read_committed", "repeatable_read", "snapshot"}) {
    if (level == fmt::format("{}{}", kLevelPrefix, met)) return;
  }
  throw Failure(Status::kNotImplemented, "the isolation level \"{}\" is not supported; transactions are snapshots",
                level);
}

}  // namespace

bool parse_flag(std::string_view key, std::string_view value) {
  if (value == "true" || value == "false") return value == "true";
  throw Failure(Status::kInvalidArgument, "the option \"{}\" is \"true\" or \"false\", not \"{}\"", key, value);
}

void throw_unknown_option(Status status, std::string_view key) {
  throw Failure(status, "the option \"{}\" is not known or has no value", key);
}

std::string quote_name(std::string_view name) {
  std::string text = "\"";
  for (const char character : name) text.append(character == '"' ? 2 : 1, character);
  return text + '"';
}

void DriverDatabase::set_option(const std::string& key, const char* value) {
  required(value, "value");
  if (is_path(key)) {
    if (database_) throw Failure(Status::kInvalidState, "the path of an open database cannot change");
    path_ = value;
  } else if (database_) {
    connect().execute(fmt::format("SET {} = ?", quote_name(key)), value);
  } else {
    settings_.emplace_back(key, value);
  }
}

std::string DriverDatabase::get_option(const std::string& key) const {
  if (is_path(key)) return path_;
  if (!database_) {
    const auto found =
        std::ranges::find(settings_.rbegin(), settings_.rend(), key, [](auto& set) { return set.first; });
    if (found != settings_.rend()) return found->second;
  } else {
    for (Row row : connect().query("SELECT value FROM duckdb_settings() WHERE name = ?", key)) {
      return row.get<std::string>(0);
    }
  }
  throw_unknown_option(Status::kNotFound, key);
}

void DriverDatabase::open() {
  if (database_) throw Failure(Status::kInvalidState, "the database is already open");
  database_.emplace(path_, settings_);
}

Connection DriverDatabase::connect() const {
  if (!database_) throw Failure(Status::kInvalidState, "the database is not initialized");
  return database_->connect();
}

void Client::begin_if_due() {
  if (!autocommits && !connection.in_transaction()) connection.execute("BEGIN");
}

// SQL's COMMIT rolls an aborted transaction back without a word, and the client would take its changes for kept.
void Client::commit() {
  if (!connection.in_transaction()) return;
  try {
    connection.execute("SELECT 1");
  } catch (const Error&) {
    rollback();
    throw Failure(Status::kInvalidState, "a statement of the transaction had failed, so it was rolled back");
  }
  connection.execute("COMMIT");
}

void Client::rollback() {
  if (connection.in_transaction()) connection.execute("ROLLBACK");
}

const std::shared_ptr<Client>& DriverConnection::client() const {
  if (!client_) throw Failure(Status::kInvalidState, "the connection is not initialized");
  return client_;
}

void DriverConnection::open(const DriverDatabase& database) {
  if (client_) throw Failure(Status::kInvalidState, "the connection is already initialized");
  client_ = std::make_shared<Client>(database.connect());
  try {
    for (const auto& [key, value] : early_options_) set_option(key, value.c_str());
  } catch (...) {
    client_.reset();
    throw;
  }
}

void DriverConnection::end_transaction(bool commits) {
  if (client()->autocommits) throw Failure(Status::kInvalidState, "there is no transaction, since autocommit is on");
  commits ? client_->commit() : client_->rollback();
}

void DriverConnection::set_option(const std::string& key, const char* value) {
  required(value, "value");
  if (!client_) {
    early_options_.emplace_back(key, value);
  } else if (key == kAutocommit) {
    const bool autocommits = parse_flag(key, value);
    if (autocommits && !client_->autocommits) client_->commit();
    client_->autocommits = autocommits;
  } else if (key == kCatalog) {
    client_->connection.execute(fmt::format("USE {}.main", quote_name(value)));
  } else if (key == kSchema) {
    client_->connection.execute(
        fmt::format("USE {}.{}", quote_name(get_option(std::string(kCatalog))), quote_name(value)));
  } else if (key == kIsolation) {
    check_isolation(value);
  } else if (key != kReadOnly) {
    throw_unknown_option(Status::kNotImplemented, key);
  } else if (parse_flag(key, value)) {
    throw Failure(Status::kNotImplemented, "one connection cannot be read-only; set the database's access_mode");
  }
}

std::string DriverConnection::get_option(const std::string& key) const {
  Connection& connection = client()->connection;
  if (key == kAutocommit) return flag_text(client_->autocommits);
  if (key == kCatalog) return connection.query("SELECT current_database()").value<std::string>();
  if (key == kSchema) return connection.query("SELECT current_schema()").value<std::string>();
  if (key == kIsolation) return fmt::format("{}snapshot", kLevelPrefix);
  if (key != kReadOnly) throw_unknown_option(Status::kNotFound, key);
  return flag_text(connection.query("SELECT readonly FROM duckdb_databases() WHERE database_name = current_database()")
                       .value<bool>());
}

}  // namespace tiercel::adbc
