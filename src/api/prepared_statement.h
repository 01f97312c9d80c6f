// A statement that is parsed once. Unless it has a narrow plan, it is bound and optimized anew for each execution: a
// general plan depends on the values of the parameters and on the statistics of one snapshot.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/narrow/plan_cache.h"

namespace tiercel {

class PreparedStatement {
 public:
  PreparedStatement(std::shared_ptr<Connection> connection, std::string sql);

  const std::string& sql() const { return sql_; }

  // Parameters are numbered from 1.
  std::size_t parameter_count() const { return values_.size(); }
  std::size_t parameter_number(std::string_view name) const;
  void bind(std::size_t number, Value value);

  Result execute();

 private:
  std::shared_ptr<Connection> connection_;
  std::string sql_;
  Statement statement_;
  std::vector<Value> values_;
  std::vector<bool> has_value_;
  PlanCache narrow_;
};

}  // namespace tiercel
