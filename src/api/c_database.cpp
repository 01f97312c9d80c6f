// The C interface to databases, connections and scripts.
#include "api/arrow_stream.h"
#include "api/c_error.h"
#include "api/c_handles.h"
#include "parser/secrets.h"

using namespace tiercel;

namespace {

std::string_view text_or_empty(const char* sql) { return sql != nullptr ? sql : ""; }

Result run_script(tiercel_connection* connection, const char* sql) {
  return not_null(connection, "connection")->connection->run_script(not_null(sql, "sql"));
}

const ProgressMeter* progress_of(const tiercel_connection* connection) {
  return connection != nullptr ? connection->connection->progress() : nullptr;
}

}  // namespace

const char* tiercel_version() { return TIERCEL_VERSION; }

tiercel_error* tiercel_open(const char* path, tiercel_database** out) {
  return tiercel_open_with(path, nullptr, nullptr, 0, out);
}

tiercel_error* tiercel_open_with(const char* path, const char* const* names, const char* const* values, size_t count,
                                 tiercel_database** out) {
  return guard([&] {
    tiercel_database*& handle = cleared(out);
    Settings settings = Settings::defaults();
    for (std::size_t i = 0; i < count; ++i) {
      const Setting& setting = find_setting(not_null(not_null(names, "names")[i], "names[i]"));
      setting.assign(settings, not_null(not_null(values, "values")[i], "values[i]"));
    }
    auto database = std::make_shared<Database>(not_null(path, "path"), std::move(settings));
    handle = new tiercel_database{std::move(database)};
  });
}

void tiercel_close(tiercel_database* database) { delete database; }

tiercel_error* tiercel_connect(tiercel_database* database, tiercel_connection** out) {
  return guard([&] {
    tiercel_connection*& handle = cleared(out);
    handle = new tiercel_connection{std::make_shared<Connection>(not_null(database, "database")->database)};
  });
}

void tiercel_disconnect(tiercel_connection* connection) { delete connection; }

void tiercel_interrupt(tiercel_connection* connection) {
  if (connection != nullptr) connection->connection->interrupt();
}

bool tiercel_in_transaction(const tiercel_connection* connection) {
  return connection != nullptr && connection->connection->session().in_transaction();
}

double tiercel_progress(const tiercel_connection* connection) {
  const ProgressMeter* meter = progress_of(connection);
  return meter != nullptr ? meter->fraction() : -1;
}

uint64_t tiercel_progress_rows(const tiercel_connection* connection) {
  const ProgressMeter* meter = progress_of(connection);
  return meter != nullptr ? meter->row_count() : 0;
}

tiercel_error* tiercel_query_arrow(tiercel_connection* connection, const char* sql, ArrowArrayStream* out) {
  return guard(text_or_empty(sql), [&] {
    ArrowArrayStream& stream = cleared(out);
    Result result = run_script(connection, sql);
    export_arrow_stream(std::move(result), sql, stream);
  });
}

tiercel_error* tiercel_query(tiercel_connection* connection, const char* sql, tiercel_result** out) {
  if (out != nullptr) *out = nullptr;
  const std::string_view text = text_or_empty(sql);
  return guard(text, [&] { export_rows(run_script(connection, sql), text, out); });
}

tiercel_error* tiercel_split_script(const char* script, size_t size, void (*found)(void*, size_t, size_t),
                                    void* context, size_t* rest) {
  return guard([&] {
    not_null(found, "found");
    not_null(rest, "rest");
    const ScriptPieces pieces = split_script({not_null(script, "script"), size});
    const auto offset_of = [&](std::string_view piece) { return static_cast<std::size_t>(piece.data() - script); };
    for (const std::string_view piece : pieces.complete) {
      found(context, offset_of(piece), offset_of(piece) + piece.size());
    }
    *rest = pieces.rest.empty() ? size : offset_of(pieces.rest);
  });
}

tiercel_error* tiercel_holds_credentials(const char* sql, size_t size, bool* out) {
  return guard([&] {
    const std::string_view text(not_null(sql, "sql"), size);
    *not_null(out, "out") = hide_credentials_in_sql(text) != text;
  });
}
