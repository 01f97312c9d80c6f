// Bulk ingestion: the stream is registered as a table for one CREATE TABLE AS or INSERT.
#include "api/adbc/metadata.h"
#include "api/adbc/objects.h"

namespace tiercel::adbc {
namespace {

constexpr std::string_view kCreate = "adbc.ingest.mode.create";
constexpr std::string_view kAppend = "adbc.ingest.mode.append";
constexpr std::string_view kReplace = "adbc.ingest.mode.replace";
constexpr std::string_view kCreateAppend = "adbc.ingest.mode.create_append";
constexpr std::string_view kSource = "adbc_ingest_rows";

// In full, so that a temporary table does not stand in for a lasting one.
TablePath path_of(const IngestTarget& target, Connection& connection) {
  if (target.is_temporary) {
    if (target.catalog || target.schema) {
      throw Failure(Status::kInvalidState, "a temporary table takes no target catalog or schema");
    }
    return {"temp", "main", target.table};
  }
  const auto [catalog, schema] =
      connection.query("SELECT current_database(), current_schema()").rows<std::string, std::string>().to_vector()[0];
  return {target.catalog.value_or(catalog),
          target.schema.value_or(target.catalog.value_or(catalog) == catalog ? schema : "main"), target.table};
}

std::int64_t load(Connection& connection, const IngestTarget& target) {
  const TablePath path = path_of(target, connection);
  const bool appends = target.mode == kAppend ||
                       (target.mode == kCreateAppend && find_table(connection, path.catalog, path.schema, path.table));
  const std::string sql =
      appends ? fmt::format("INSERT INTO {} BY NAME FROM {}", path.to_sql(), kSource)
              : fmt::format("CREATE {}{}TABLE {} AS FROM {}", target.mode == kReplace ? "OR REPLACE " : "",
                            target.is_temporary ? "TEMPORARY " : "", path.to_sql(), kSource);
  try {
    return connection.query(sql).changed_rows();
  } catch (const Error& error) {
    // ADBC's status for a table that exists with other columns.
    if (appends && error.code() == TIERCEL_ERROR_UNKNOWN_COLUMN)
      throw Failure(Status::kAlreadyExists, "{}", error.what());
    throw;
  }
}

}  // namespace

bool is_ingest_mode(std::string_view mode) {
  return mode == kCreate || mode == kAppend || mode == kReplace || mode == kCreateAppend;
}

std::int64_t ingest(Client& client, const IngestTarget& target, ArrowStream rows) {
  Connection& connection = client.connection;
  client.begin_if_due();
  connection.register_stream(kSource, rows.get());
  const auto unregister = [](Connection* owner) {
    tiercel_error_free(tiercel_unregister(owner->handle(), kSource.data()));
  };
  const std::unique_ptr<Connection, decltype(unregister)> registration(&connection);
  return load(connection, target);
}

}  // namespace tiercel::adbc
