#include "targets.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "sandbox.h"

namespace tiercel::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSeedBytes = std::size_t{32} * 1024;

// Of those that are small enough, in the order of their names.
Inputs read_files(const fs::path& folder) {
  Inputs contents;
  for (const fs::path& path : std::set<fs::path>(fs::recursive_directory_iterator(folder), {})) {
    if (fs::is_regular_file(path) && fs::file_size(path) <= kMaxSeedBytes) contents.push_back(read_file(path));
  }
  return contents;
}

// One statement after another, so that an error does not hide the rest.
void run_sql(std::string_view input) {
  Sandbox sandbox("", Sandbox::Access::kNone);
  for (std::size_t begin = 0; begin < input.size();) {
    const std::size_t end = std::min(input.find(";\n", begin), input.size());
    sandbox.run(std::string(input.substr(begin, end - begin)));
    begin = end + 2;
  }
}

Inputs statements_of(const std::string& logic_test) {
  Inputs statements;
  std::istringstream lines(logic_test);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("statement ") && !line.starts_with("query ")) continue;
    std::string& sql = statements.emplace_back();
    while (std::getline(lines, line) && !line.empty() && line != "----") sql += line + " ";
    sql += ";\n";
  }
  return statements;
}

// A few statements of a SQL logic test each, after those with which it makes its tables.
Inputs sql_seeds() {
  constexpr std::size_t kPartBytes = 600;
  Inputs seeds;
  for (const std::string& file : read_files("tests/sql")) {
    std::string opening;
    std::string part;
    for (const std::string& sql : statements_of(file)) {
      const bool sets_up = sql.starts_with("CREATE") || sql.starts_with("INSERT");
      (sets_up && opening.size() < kPartBytes ? opening : part) += sql;
      if (part.size() >= kPartBytes) seeds.push_back(opening + std::exchange(part, {}));
    }
    if (!part.empty()) seeds.push_back(opening + part);
  }
  return seeds;
}

// Filters and counts take other paths through a reader than a whole scan does.
void run_reader(const std::string& function, std::string_view input, std::initializer_list<const char*> options) {
  const std::string path = scratch_path("input");
  write_file(path, input);
  Sandbox sandbox("", Sandbox::Access::kFiles);
  for (const char* option : options) {
    const std::string rows =
        std::string(function).append("('").append(path).append("'").append(option).append(") t(a)");
    if (!sandbox.run("DESCRIBE FROM " + rows)) continue;
    sandbox.run("SELECT t::VARCHAR, * FROM " + rows);
    sandbox.run("FROM " + rows + " WHERE a > '5' AND hash(a) % 3 = 0");
    sandbox.run("SELECT count(*), min(a), count(DISTINCT a) FROM " + rows);
  }
}

// The tests' files of that format, and a table as Tiercel writes it with each of the options.
Inputs format_seeds(const std::string& format, std::initializer_list<const char*> options) {
  Inputs seeds = read_files("tests/data/" + format);
  const std::string path = scratch_path("seed." + format);
  Sandbox sandbox("", Sandbox::Access::kFiles);
  sandbox.require(R"(
    CREATE TABLE t AS
    SELECT i, nullif(i % 5, 0)::TINYINT AS small, i / 7 AS ratio, (i * 3)::DECIMAL(20, 2) AS price, i % 2 = 0 AS even,
           'kind ' || i % 3 AS kind, repeat('é"', i % 9) || i AS note, DATE '2024-01-01' + i::INTEGER AS day
    FROM range(40) r(i))");
  for (const char* option : options) {
    sandbox.require("COPY t TO '" + path + "' (" + option + ")");
    seeds.push_back(read_file(path));
  }
  return seeds;
}

constexpr Target kTargets[] = {
    {"sql", run_sql, sql_seeds},
    {"csv", [](std::string_view input) { run_reader("read_csv", input, {"", ", ignore_errors = true"}); },
     [] { return format_seeds("csv", {"HEADER", "DELIMITER '|', ESCAPE '\\'"}); }},
    {"json", [](std::string_view input) { run_reader("read_json", input, {""}); },
     [] { return format_seeds("json", {"ARRAY false", "ARRAY true"}); }},
    {"parquet", [](std::string_view input) { run_reader("read_parquet", input, {""}); },
     [] { return format_seeds("parquet", {"COMPRESSION uncompressed", "COMPRESSION snappy", "COMPRESSION lz4"}); }},
    {"arrow", [](std::string_view input) { run_reader("read_arrow", input, {""}); },
     [] { return format_seeds("arrow", {"COMPRESSION none", "DICTIONARY (kind)", "COMPRESSION lz4"}); }},
    {"database", run_database, database_seeds},
    {"log", run_log, log_seeds},
};

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target& find_target(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &Target::name);
  if (found == std::end(kTargets)) throw std::invalid_argument("there is no target named " + std::string(name));
  return *found;
}

}  // namespace tiercel::fuzz
