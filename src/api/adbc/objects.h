// What ADBC's three handles hold. Each keeps alive what it needs, so they may be released in any order. Options are
// text; get_option() throws kNotFound for a key that it does not know, and set_option() kNotImplemented.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "api/adbc/failure.h"

namespace tiercel::adbc {

bool parse_flag(std::string_view key, std::string_view value);
inline std::string flag_text(bool flag) { return flag ? "true" : "false"; }
[[noreturn]] void throw_unknown_option(Status status, std::string_view key);
// In double quotes, so that it is only ever a name.
std::string quote_name(std::string_view name);

class DriverDatabase {
 public:
  void set_option(const std::string& key, const char* value);
  std::string get_option(const std::string& key) const;
  void open();
  Connection connect() const;

 private:
  std::string path_ = ":memory:";
  Database::Settings settings_;
  std::optional<Database> database_;
};

// A connection as its statements share it. Without autocommit, the first statement after a commit begins a transaction.
class Client {
 public:
  explicit Client(Connection connection) : connection(std::move(connection)) {}

  void begin_if_due();
  void commit();
  void rollback();

  Connection connection;
  bool autocommits = true;
};

class DriverConnection {
 public:
  void set_option(const std::string& key, const char* value);
  std::string get_option(const std::string& key) const;
  void open(const DriverDatabase& database);
  void end_transaction(bool commits);
  const std::shared_ptr<Client>& client() const;

 private:
  std::vector<std::pair<std::string, std::string>> early_options_;  // Those set before open().
  std::shared_ptr<Client> client_;
};

struct IngestTarget {
  std::string table;
  std::optional<std::string> catalog;
  std::optional<std::string> schema;
  std::string mode = "adbc.ingest.mode.create";
  bool is_temporary = false;
};

// Returns the number of rows.
std::int64_t ingest(Client& client, const IngestTarget& target, ArrowStream rows);
bool is_ingest_mode(std::string_view mode);

class DriverStatement {
 public:
  explicit DriverStatement(std::shared_ptr<Client> client) : client_(std::move(client)) {}

  void set_option(const std::string& key, const char* value);
  std::string get_option(const std::string& key) const;
  void set_sql(std::string sql);
  void prepare();
  // The next execution uses them up.
  void bind(ArrowOwner<ArrowSchema> schema, ArrowOwner<ArrowArray> batch);
  void bind(ArrowStream rows);

  // Returns the number of changed rows, or -1. `out` may be null.
  std::int64_t execute(ArrowStream* out);
  ArrowOwner<ArrowSchema> result_schema();
  ArrowOwner<ArrowSchema> parameter_schema();
  void cancel() const { client_->connection.interrupt(); }

 private:
  Statement& single_statement();
  ArrowStream take_parameters();
  std::int64_t execute_with_results(ArrowStream parameters, ArrowStream& out);

  std::shared_ptr<Client> client_;
  std::optional<std::string> sql_;
  std::optional<Statement> prepared_;  // Never of a script.
  IngestTarget target_;                // It has a table only if there is no SQL.
  ArrowStream bound_;
  bool binds_one_row_ = false;
  bool binds_by_name_ = false;
};

}  // namespace tiercel::adbc
