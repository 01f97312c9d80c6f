#include "api/appender.h"

#include <algorithm>

#include "api/run_statement.h"
#include "api/statements/statement_run.h"

namespace tiercel {
namespace {

// Rows are inserted in whole row groups, and in enough of them at once for several threads.
constexpr std::size_t kRowsPerInsert = 8 * kRowGroupRows;
constexpr std::size_t kMaxWaitingBytes = std::size_t{128} << 20;
constexpr std::size_t kWaitingShareOfMemory = 8;
constexpr std::size_t kRowsPerSizeCheck = 64;

AppendTarget find_target(Connection& connection, std::string_view table, std::span<const std::string> columns) {
  AppendTarget target;
  run_as_statement(connection.database(), connection.session(), connection.lowered_flag(),
                   [&](const StatementRun& statement) {
                     statement.session.check_usable();
                     target = find_append_target(table, columns, statement.bind_context());
                     return statement.success();
                   });
  return target;
}

}  // namespace

Appender::Appender(std::shared_ptr<Connection> connection, std::string_view table, std::span<const std::string> columns)
    : connection_(std::move(connection)),
      target_(find_target(*connection_, table, columns)),
      rows_(target_.columns, memory()),
      scratch_(memory()) {
  for (const Field& column : target_.columns) casters_.emplace_back(column.type, memory());
}

ValueCaster& Appender::next_caster() {
  if (next_column_ < casters_.size()) return casters_[next_column_];
  throw Error(ErrorCode::kInvalidArgument, "the row has more values than the appender's {} columns", casters_.size());
}

void Appender::append(const Value& value) {
  scratch_.reset();
  const Vector cast = next_caster().cast(value, scratch_);
  rows_.put(next_column_++, cast, scratch_);
}

void Appender::append_integral(const Type& type, Int128 value) {
  if (!next_caster().keeps(type, value)) return append(Value::integral(type, value));
  rows_.put_integral(next_column_++, value);
}

void Appender::append_double(double value) {
  if (next_caster().target() != TypeId::kDouble) return append(Value::floating(TypeId::kDouble, value));
  rows_.put_double(next_column_++, value);
}

void Appender::append_string(const Type& type, std::string_view bytes) {
  if (next_caster().target() == type) return rows_.put_string(next_column_++, bytes);
  append(type == TypeId::kVarchar ? Value::varchar(std::string(bytes)) : Value::blob(std::string(bytes)));
}

void Appender::end_row() {
  if (const std::size_t value_count = std::exchange(next_column_, 0); value_count != casters_.size()) {
    throw Error(ErrorCode::kInvalidArgument, "the row has {} values, but the appender has {} columns", value_count,
                casters_.size());
  }
  rows_.end_row();
  if (rows_.row_count() % kRowsPerSizeCheck != 0) return;
  const std::size_t max_bytes = std::min(kMaxWaitingBytes, memory().limit_bytes() / kWaitingShareOfMemory);
  if (rows_.row_count() >= kRowsPerInsert || rows_.size_bytes() >= max_bytes) flush();
}

void Appender::flush() {
  if (next_column_ != 0) throw Error(ErrorCode::kInvalidArgument, "the appender has a row that is not ended");
  if (rows_.row_count() == 0) return;
  const std::unique_ptr<RowBuffer, decltype([](RowBuffer* rows) { rows->clear(); })> clear_at_exit(&rows_);
  insert(rows_.source());
}

void Appender::append_arrow(const ArrowSchema& schema, const ArrowArray& batch) {
  flush();
  const auto batches = std::make_shared<ArrowBatches>(import_arrow_schema(schema), connection_->database()->memory());
  batches->add(batch);
  insert(make_arrow_source(batches));
}

void Appender::append_arrow(ArrowArrayStream& stream) {
  flush();
  ArrowStreamReader reader(stream, connection_->database()->memory());
  const auto next = [&] { return reader.has_ended() ? nullptr : make_arrow_source(reader.read(kRowsPerInsert)); };
  insert(next(), next);
}

void Appender::insert(SourcePtr rows) {
  insert(std::move(rows), [] { return SourcePtr(); });
}

void Appender::insert(SourcePtr rows, FunctionRef<SourcePtr()> more) {
  run_as_statement(
      connection_->database(), connection_->session(), connection_->lowered_flag(), [&](const StatementRun& statement) {
        statement.session.check_usable();
        for (; rows; rows = more()) {
          BoundChange change = bind_append(target_, std::exchange(rows, nullptr), statement.bind_context());
          run(change, statement);
        }
        return statement.success();
      });
}

}  // namespace tiercel
