// Queries and their parameters.
#include <algorithm>

#include "api/adbc/objects.h"
#include "api/adbc/streams.h"
#include "common/ascii.h"

namespace tiercel::adbc {
namespace {

constexpr std::string_view kTable = "adbc.ingest.target_table";
constexpr std::string_view kCatalog = "adbc.ingest.target_catalog";
constexpr std::string_view kSchema = "adbc.ingest.target_db_schema";
constexpr std::string_view kMode = "adbc.ingest.mode";
constexpr std::string_view kTemporary = "adbc.ingest.temporary";
constexpr std::string_view kByName = "adbc.statement.bind_by_name";
constexpr std::string_view kIncremental = "adbc.statement.exec.incremental";
constexpr std::string_view kProgress = "adbc.statement.exec.progress";
constexpr std::string_view kMaxProgress = "adbc.statement.exec.max_progress";

std::vector<std::size_t> positions_by_name(const Statement& statement, const ArrowSchema& schema) {
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(schema.n_children, 0));
  check_children(schema, count);
  std::map<std::string, std::size_t> columns;
  for (std::size_t i = 0; i < count; ++i) {
    if (schema.children[i]->name != nullptr) columns.emplace(ascii_lower(schema.children[i]->name), i);
  }
  std::vector<std::size_t> positions;
  for (std::size_t number = 1; number <= statement.parameter_count(); ++number) {
    const char* name = tiercel_parameter_name(statement.handle(), number);
    const auto found = columns.find(name);
    if (found == columns.end()) throw Failure(Status::kInvalidArgument, "the parameter ${} has no value", name);
    positions.push_back(found->second);
  }
  return positions;
}

void bind_row(Statement& statement, const ArrowSchema& schema, const ArrowArray& batch, std::int64_t row) {
  check_children(schema, statement.parameter_count());
  check_children(batch, statement.parameter_count());
  for (std::size_t i = 0; i < statement.parameter_count(); ++i) {
    statement.bind_arrow(i + 1, *schema.children[i], *batch.children[i],
                         static_cast<std::size_t>(batch.offset) + static_cast<std::size_t>(row));
  }
}

std::vector<std::string> type_names(const ArrowStream& result) {
  std::vector<std::string> names;
  while (const char* name = tiercel_stream_type_name(result.get(), names.size())) names.emplace_back(name);
  return names;
}

// The results of several executions, end to end. Only the last streams.
class JoinedResults {
 public:
  void run(Statement& statement) {
    while (last_) {
      ArrowOwner<ArrowArray> batch = next_batch(last_);
      if (!batch) break;
      batches_.push_back(std::move(batch));
    }
    ArrowStream next = statement.query_arrow();
    if (last_ && type_names(next) != type_names(last_)) {
      throw Failure(Status::kInvalidData,
                    "two rows of parameters give results of different types; cast the parameters");
    }
    const std::int64_t count = tiercel_stream_changed_rows(next.get());
    if (count >= 0) changed_rows_ = std::max<std::int64_t>(changed_rows_, 0) + count;
    last_ = std::move(next);
  }

  std::int64_t finish(Statement& statement, ArrowStream& out) {
    out = last_ ? prepend(std::move(batches_), std::move(last_)) : stream_of(statement.schema(), {});
    return changed_rows_;
  }

 private:
  std::deque<ArrowOwner<ArrowArray>> batches_;
  ArrowStream last_;
  std::int64_t changed_rows_ = -1;
};

}  // namespace

void DriverStatement::set_option(const std::string& key, const char* value) {
  if (key == kCatalog || key == kSchema) {
    (key == kCatalog ? target_.catalog : target_.schema) =
        value != nullptr ? std::optional<std::string>(value) : std::nullopt;
    return;
  }
  const std::string_view text = required(value, "value");
  if (key == kTable) {
    target_.table = text;
    sql_.reset();
    prepared_.reset();
  } else if (key == kMode) {
    if (!is_ingest_mode(text)) throw Failure(Status::kInvalidArgument, "\"{}\" is not a mode of ingestion", text);
    target_.mode = text;
  } else if (key == kTemporary) {
    target_.is_temporary = parse_flag(key, text);
  } else if (key == kByName) {
    binds_by_name_ = parse_flag(key, text);
  } else if (key != kIncremental || parse_flag(key, text)) {
    throw_unknown_option(Status::kNotImplemented, key);
  }
}

std::string DriverStatement::get_option(const std::string& key) const {
  if (key == kProgress) return fmt::format("{}", std::max(0.0, tiercel_progress(client_->connection.handle())));
  if (key == kMaxProgress) return "1";
  if (key == kTable && !target_.table.empty()) return target_.table;
  if (key == kCatalog && target_.catalog) return *target_.catalog;
  if (key == kSchema && target_.schema) return *target_.schema;
  if (key == kMode) return target_.mode;
  if (key == kTemporary) return flag_text(target_.is_temporary);
  if (key == kByName) return flag_text(binds_by_name_);
  if (key == kIncremental) return flag_text(false);
  throw_unknown_option(Status::kNotFound, key);
}

void DriverStatement::set_sql(std::string sql) {
  if (sql_) bound_ = {};  // They were meant for the SQL before.
  sql_ = std::move(sql);
  prepared_.reset();
  target_.table.clear();
}

Statement& DriverStatement::single_statement() {
  if (!sql_) throw Failure(Status::kInvalidState, "the statement has no SQL");
  if (!prepared_) prepared_ = client_->connection.prepare(*sql_);
  return *prepared_;
}

void DriverStatement::prepare() {
  try {
    if (target_.table.empty()) single_statement();
  } catch (const Error& error) {
    if (error.code() != TIERCEL_ERROR_INVALID_ARGUMENT) throw;  // Otherwise it is a script, which runs as text.
  }
}

void DriverStatement::bind(ArrowOwner<ArrowSchema> schema, ArrowOwner<ArrowArray> batch) {
  if (!schema || !batch) throw Failure(Status::kInvalidArgument, "the Arrow data is released");
  binds_one_row_ = batch->length == 1;
  bound_ = stream_of(std::move(schema), std::move(batch));
}

void DriverStatement::bind(ArrowStream rows) {
  if (!rows) throw Failure(Status::kInvalidArgument, "the Arrow stream is released");
  binds_one_row_ = false;
  bound_ = std::move(rows);
}

ArrowStream DriverStatement::take_parameters() {
  ArrowStream rows = std::move(bound_);
  const Statement& statement = single_statement();
  if (!binds_by_name_) return rows;
  std::vector<std::size_t> positions = positions_by_name(statement, *schema_of(rows));
  return pick_columns(std::move(rows), std::move(positions));
}

std::int64_t DriverStatement::execute(ArrowStream* out) {
  if (!target_.table.empty()) {
    if (!bound_) throw Failure(Status::kInvalidState, "there is no data to ingest; bind it first");
    if (out != nullptr) throw Failure(Status::kInvalidState, "an ingestion has no result");
    return ingest(*client_, target_, std::move(bound_));
  }
  ArrowStream parameters = bound_ ? take_parameters() : ArrowStream();
  prepare();
  if (!parameters && prepared_ && prepared_->parameter_count() != 0) {
    throw Failure(Status::kInvalidState, "the statement has parameters, and none are bound");
  }
  if (!prepared_ || prepared_->kind() != TIERCEL_STATEMENT_TRANSACTION) client_->begin_if_due();
  if (parameters) {
    return out != nullptr ? execute_with_results(std::move(parameters), *out)
                          : prepared_->execute_many(parameters.get());
  }
  if (out == nullptr) {
    Result result = prepared_ ? prepared_->query() : client_->connection.query(*sql_);
    for ([[maybe_unused]] Row row : result) continue;
    return result.changed_rows();
  }
  *out = prepared_ ? prepared_->query_arrow() : client_->connection.query_arrow(*sql_);
  return tiercel_stream_changed_rows(out->get());
}

std::int64_t DriverStatement::execute_with_results(ArrowStream parameters, ArrowStream& out) {
  Connection& connection = client_->connection;
  const bool begins = !binds_one_row_ && prepared_->kind() == TIERCEL_STATEMENT_CHANGE && !connection.in_transaction();
  const ArrowOwner<ArrowSchema> schema = schema_of(parameters);
  JoinedResults results;
  if (begins) connection.execute("BEGIN");
  try {
    while (const ArrowOwner<ArrowArray> batch = next_batch(parameters)) {
      for (std::int64_t row = 0; row < batch->length; ++row) {
        bind_row(*prepared_, *schema, *batch, row);
        results.run(*prepared_);
      }
    }
    if (begins) connection.execute("COMMIT");
  } catch (...) {
    if (begins) client_->rollback();
    throw;
  }
  return results.finish(*prepared_, out);
}

// The first row of the parameters decides the types. It stays bound for an execution.
ArrowOwner<ArrowSchema> DriverStatement::result_schema() {
  Statement& statement = single_statement();
  if (!bound_) return client_->connection.prepare(*sql_).schema();  // Which knows no earlier values.
  const ArrowOwner<ArrowSchema> all = schema_of(bound_);
  std::deque<ArrowOwner<ArrowArray>> peeked;
  while (peeked.empty() || peeked.back()->length == 0) {
    ArrowOwner<ArrowArray> batch = next_batch(bound_);
    if (!batch) return statement.schema();
    peeked.push_back(std::move(batch));
  }
  const ArrowArray first = *peeked.back();
  bound_ = prepend(std::move(peeked), std::move(bound_));
  ArrowStream all_rows = std::exchange(bound_, stream_of(kept_alive(*all, nullptr), kept_alive(first, nullptr)));
  ArrowStream row = take_parameters();
  bind_row(statement, *schema_of(row), *next_batch(row), 0);
  bound_ = std::move(all_rows);
  return statement.schema();
}

// A parameter takes any type, which ADBC spells as the null type.
ArrowOwner<ArrowSchema> DriverStatement::parameter_schema() {
  const Statement& statement = single_statement();
  std::vector<ArrowOwner<ArrowSchema>> fields;
  for (std::size_t number = 1; number <= statement.parameter_count(); ++number) {
    fields.push_back(detail::field_schema("n", tiercel_parameter_name(statement.handle(), number)));
  }
  return detail::record_schema(std::move(fields));
}

}  // namespace tiercel::adbc
