// A sqllogictest file, as the records to run. docs/development.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel::sql_runner {

enum class Expectation : std::uint8_t { kSuccess, kError, kEither, kRows };
enum class Order : std::uint8_t { kAsWritten, kAnyRowOrder, kAnyValueOrder };

enum class Directive : std::uint8_t {
  kSql,
  kLoad,
  kLoadReadOnly,
  kRestart,
  kCrash,  // A restart from the files as they were while the database was open.
};

struct Record {
  int line = 0;
  Directive directive = Directive::kSql;
  std::string path;  // For `load`.
  Expectation expectation = Expectation::kSuccess;
  std::string connection;
  std::string sql;
  std::size_t column_count = 0;
  Order order = Order::kAsWritten;
  std::string label;                  // Queries with the same label must give the same rows.
  std::vector<std::string> expected;  // The lines below "----".
};

using Variables = std::map<std::string, std::string>;

// With loops unrolled, {variables} filled in, and `skipif` and `onlyif` applied for the configuration.
// Throws std::runtime_error if the text is malformed.
std::vector<Record> parse_script(std::string_view text, std::string_view configuration, const Variables& variables);

std::vector<std::string> split(std::string_view text, std::string_view separators, bool keep_empty = false);

}  // namespace tiercel::sql_runner
