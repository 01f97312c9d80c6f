#include "api/prepared_statement.h"

#include <algorithm>

#include "api/inspection.h"
#include "common/ascii.h"
#include "common/interruption.h"
#include "formats/arrow/arrow_import.h"
#include "parser/statement.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

Statement parse_one(std::string_view sql, Connection& connection) {
  std::vector<Statement> statements;
  const InterruptFlag interrupted = connection.lowered_flag();
  interrupted->note_text(sql.size());
  interrupted->watch([&] { statements = parse(sql); });
  if (statements.size() != 1) {
    throw Error(ErrorCode::kInvalidArgument, "exactly one statement can be prepared, not {}", statements.size())
        .at(statements.empty() ? SourceSpan() : statements[1].span);
  }
  return std::move(statements.front());
}

// Calls visit(values) for each row.
void for_each_row(const ArrowBatches& batches, MemoryPool& memory, FunctionRef<void(std::span<const Value>)> visit) {
  Arena arena(memory);
  std::vector<Vector> columns(batches.fields().size());
  std::vector<Value> values(columns.size());
  for (std::size_t piece = 0; piece < batches.row_counts().size(); ++piece) {
    for (std::size_t first = 0; first < batches.row_counts()[piece]; first += kBatchRows) {
      const PieceRows rows{piece, first, std::min(kBatchRows, batches.row_counts()[piece] - first)};
      arena.reset();
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = batches.read(rows, i, arena);
      for (std::size_t row = 0; row < rows.count; ++row) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
          values[i] = value_at(columns[i], batches.fields()[i].values.type, row);
        }
        visit(values);
      }
    }
  }
}

}  // namespace

PreparedStatement::PreparedStatement(std::shared_ptr<Connection> connection, std::string sql)
    : connection_(std::move(connection)),
      sql_(std::move(sql)),
      statement_(parse_one(sql_, *connection_)),
      values_(statement_.parameter_names.size()),
      has_value_(values_.size()),
      narrow_(*connection_, statement_) {}

std::size_t PreparedStatement::parameter_number(std::string_view name) const {
  const std::vector<std::string>& names = statement_.parameter_names;
  const auto found = std::ranges::find(names, ascii_lower(name));
  if (found == names.end()) {
    throw Error(ErrorCode::kInvalidArgument, "the statement has no parameter ${}", name)
        .suggest(closest_name(name, names));
  }
  return static_cast<std::size_t>(found - names.begin()) + 1;
}

void PreparedStatement::bind(std::size_t number, Value value) {
  if (number < 1 || number > values_.size()) {
    throw Error(ErrorCode::kInvalidArgument, "there is no parameter {}: the statement has {}, numbered from 1", number,
                values_.size());
  }
  values_[number - 1] = std::move(value);
  has_value_[number - 1] = true;
}

void PreparedStatement::bind_cast(std::size_t number, const std::string& type, std::string_view text) {
  auto known = casters_.find(type);
  if (known == casters_.end()) known = casters_.try_emplace(type, find_type(*connection_, type), *memory()).first;
  // A name that the user has given a type may come to mean another.
  const bool is_built_in =
      equal_ignoring_case(known->second.target().name(), type) || known->second.target() == TypeId::kTimestampTz;
  const auto forgotten = is_built_in ? decltype(casters_)::node_type() : casters_.extract(known);
  ValueCaster& caster = forgotten ? forgotten.mapped() : known->second;
  Arena arena(*memory());
  bind(number, value_at(caster.cast(Value::varchar(std::string(text)), arena), caster.target(), 0));
}

tiercel_statement_kind PreparedStatement::kind() const {
  const auto& node = statement_.tree->node;
  if (statement_.tree->explain != syntax::Statement::Explain::kNo) return TIERCEL_STATEMENT_OTHER;
  if (std::holds_alternative<syntax::QueryStatement>(node)) return TIERCEL_STATEMENT_QUERY;
  if (std::holds_alternative<syntax::ChangeStatement>(node)) return TIERCEL_STATEMENT_CHANGE;
  if (std::holds_alternative<syntax::Definition>(node)) return TIERCEL_STATEMENT_DEFINITION;
  const bool steers_transaction =
      std::get_if<syntax::TransactionControl>(std::get_if<syntax::Control>(&node)) != nullptr;
  return steers_transaction ? TIERCEL_STATEMENT_TRANSACTION : TIERCEL_STATEMENT_OTHER;
}

Schema PreparedStatement::result_schema() { return describe_result(*connection_, statement_, values_); }

std::int64_t PreparedStatement::execute_many(ArrowArrayStream& rows) {
  ArrowStreamReader reader(rows, memory());
  if (reader.fields().size() != values_.size()) {
    throw Error(ErrorCode::kInvalidArgument, "the statement has {} parameters, but the Arrow stream has {} columns",
                values_.size(), reader.fields().size());
  }
  Session& session = connection_->session();
  const bool begins = !session.in_transaction() && kind() != TIERCEL_STATEMENT_TRANSACTION;
  if (begins) connection_->run_script("BEGIN");
  try {
    const std::int64_t changed_rows = execute_each(reader);
    if (begins) connection_->run_script("COMMIT");
    return changed_rows;
  } catch (...) {
    begins&& session.in_transaction() ? session.rollback() : session.fail_statement();
    throw;
  }
}

std::int64_t PreparedStatement::execute_each(ArrowStreamReader& reader) {
  const InterruptFlag interrupted = connection_->lowered_flag();
  std::int64_t changed_rows = kind() == TIERCEL_STATEMENT_CHANGE ? 0 : -1;
  bool is_counted = true;
  while (!reader.has_ended()) {
    throw_if_interrupted(*interrupted);
    for_each_row(*reader.read(kBatchRows), *memory(), [&](std::span<const Value> values) {
      throw_if_interrupted(*interrupted);
      Result result = execute(values);
      result.drain();
      is_counted = is_counted && result.changed_rows() >= 0;
      changed_rows = std::max<std::int64_t>(changed_rows, 0) + result.changed_rows();
    });
  }
  return is_counted ? changed_rows : -1;
}

Result PreparedStatement::execute() {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (has_value_[i]) continue;
    throw Error(ErrorCode::kInvalidArgument, "the parameter ${} has no value", statement_.parameter_names[i]);
  }
  return execute(values_);
}

Result PreparedStatement::execute(std::span<const Value> values) {
  if (std::optional<Result> result = narrow_.try_run(values)) return std::move(*result);
  return connection_->run(statement_, values);
}

}  // namespace tiercel
