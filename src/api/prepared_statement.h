// A statement that is parsed once. Unless it has a narrow plan, it is bound and optimized anew for each execution: a
// general plan depends on the values of the parameters and on the statistics of one snapshot.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/narrow/plan_cache.h"
#include "api/value_caster.h"

namespace tiercel {

class ArrowStreamReader;

class PreparedStatement {
 public:
  PreparedStatement(std::shared_ptr<Connection> connection, std::string sql);

  const std::string& sql() const { return sql_; }

  // Parameters are numbered from 1.
  std::size_t parameter_count() const { return values_.size(); }
  std::size_t parameter_number(std::string_view name) const;
  const std::vector<std::string>& parameter_names() const { return statement_.parameter_names; }
  void bind(std::size_t number, Value value);
  // CAST(text AS type).
  void bind_cast(std::size_t number, const std::string& type, std::string_view text);

  tiercel_statement_kind kind() const;
  // See describe_result().
  Schema result_schema();
  const std::shared_ptr<MemoryPool>& memory() const { return connection_->database()->memory(); }

  Result execute();
  // Once for each row, all or none. Returns the sum of the changed rows, or -1.
  std::int64_t execute_many(ArrowArrayStream& rows);

 private:
  Result execute(std::span<const Value> values);
  std::int64_t execute_each(ArrowStreamReader& reader);

  std::shared_ptr<Connection> connection_;
  std::string sql_;
  Statement statement_;
  std::vector<Value> values_;
  std::vector<bool> has_value_;
  PlanCache narrow_;
  std::map<std::string, ValueCaster> casters_;  // To built-in types, by their names.
};

}  // namespace tiercel
