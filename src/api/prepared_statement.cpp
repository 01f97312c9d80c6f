#include "api/prepared_statement.h"

#include <algorithm>

#include "common/ascii.h"

namespace tiercel {
namespace {

Statement parse_one(std::string_view sql) {
  std::vector<Statement> statements = parse(sql);
  if (statements.size() != 1) {
    throw Error(ErrorCode::kInvalidArgument, "exactly one statement can be prepared, not {}", statements.size())
        .at(statements.empty() ? SourceSpan() : statements[1].span);
  }
  return std::move(statements.front());
}

}  // namespace

PreparedStatement::PreparedStatement(std::shared_ptr<Connection> connection, std::string sql)
    : connection_(std::move(connection)),
      sql_(std::move(sql)),
      statement_(parse_one(sql_)),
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

Result PreparedStatement::execute() {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (has_value_[i]) continue;
    throw Error(ErrorCode::kInvalidArgument, "the parameter ${} has no value", statement_.parameter_names[i]);
  }
  if (std::optional<Result> result = narrow_.try_run(values_)) return std::move(*result);
  return connection_->run(statement_, values_);
}

}  // namespace tiercel
