// A database for the tests of what a host plugs into it.
#pragma once

#include <gtest/gtest.h>

#include "tiercel/tiercel.hpp"

namespace tiercel {

class HostFixture : public testing::Test {
 protected:
  // "1 a; 2 NULL", or the message of the error.
  std::string answer(std::string_view sql) {
    std::string text;
    try {
      Result result = connection_.query(sql);
      for (Row row : result) {
        text += text.empty() ? "" : "; ";
        for (std::size_t i = 0; i < tiercel_column_count(result.handle()); ++i) {
          text += (i == 0 ? "" : " ") + row.get<std::optional<std::string>>(i).value_or("NULL");
        }
      }
    } catch (const Error& error) {
      return error.what();
    }
    return text;
  }

  testing::AssertionResult fails(std::string_view sql, std::string_view part) {
    const std::string text = answer(sql);
    return text.find(part) != std::string::npos ? testing::AssertionSuccess() : testing::AssertionFailure() << text;
  }

  static tiercel_code code_of(tiercel_error* error) {
    const tiercel_code code = tiercel_error_code(error);
    tiercel_error_free(error);
    return code;
  }

  Database database_{":memory:", {{"threads", "4"}}};
  Connection connection_ = database_.connect();
};

}  // namespace tiercel
