// Runs the example of every function in docs/functions.md.
#include <gtest/gtest.h>

#include "expression/expression.h"
#include "functions/aggregate/aggregate_function.h"
#include "functions/window/window_function.h"
#include "tiercel/tiercel.hpp"

namespace {

TEST(FunctionExamples, GiveTheDocumentedResults) {
  std::vector<const tiercel::FunctionInfo*> functions = tiercel::builtin_functions().scalar_functions();
  for (const auto& aggregate : tiercel::aggregate_functions()) functions.push_back(&aggregate.info);
  for (const auto& window : tiercel::window_functions()) functions.push_back(&window.info);
  ASSERT_FALSE(functions.empty());

  auto connection = tiercel::Database().connect();
  for (const tiercel::FunctionInfo* function : functions) {
    SCOPED_TRACE(function->example.sql);
    const std::string sql =
        fmt::format("SELECT result::VARCHAR FROM (SELECT {}) example(result)", function->example.sql);
    EXPECT_EQ(connection.query(sql).value<std::string>(), function->example.result);
  }
}

}  // namespace
