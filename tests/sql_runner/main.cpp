// Runs sqllogictest files through the public interface, each on a fresh database in each configuration.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "comparison.h"
#include "script.h"

namespace tiercel::sql_runner {
namespace {

namespace fs = std::filesystem;

// A configuration's name, and its settings.
using Configurations = std::map<std::string, Database::Settings>;

Configurations all_configurations() {
  return {{"default", {}},
          {"unoptimized", {{"disabled_optimizations", "all"}}},
          {"one_thread", {{"threads", "1"}}},
          {"four_threads", {{"threads", "4"}}}};
}

class ScratchFolder {
 public:
  ScratchFolder() : path_((fs::temp_directory_path() / "tiercel-sql-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// One run of one file.
class Judge {
 public:
  explicit Judge(const Database::Settings& settings) : database_(":memory:", settings) {}

  // What is wrong with the outcome, or "".
  std::string run(const Record& record) {
    try {
      if (record.expectation == Expectation::kRows) {
        return judge_rows(record, read_result(connection(record.connection).query(record.sql)));
      }
      connection(record.connection).execute(record.sql);
      return record.expectation == Expectation::kError ? "expected an error" : "";
    } catch (const Error& error) {
      return judge_error(record, error);
    }
  }

 private:
  Connection& connection(const std::string& name) {
    if (!connections_.contains(name)) connections_.emplace(name, database_.connect());
    return connections_.at(name);
  }

  static std::string judge_error(const Record& record, const Error& error) {
    const bool allowed = record.expectation == Expectation::kError || record.expectation == Expectation::kEither;
    if (!allowed || error.code() == TIERCEL_ERROR_INTERNAL) return error.what();
    std::string text;
    for (const std::string& line : record.expected) text += (text.empty() ? "" : "\n") + line;
    return mentions(error.what(), text) ? "" : fmt::format("expected \"{}\" in: {}", text, error.what());
  }

  std::string judge_rows(const Record& record, const TextResult& result) {
    if (result.types.size() != record.column_count) {
      return fmt::format("expected {} columns, got {}", record.column_count, result.types.size());
    }
    if (record.label.empty() || !record.expected.empty()) {
      std::string difference = find_difference(result, parse_rows(record.expected, record.column_count), record.order);
      if (record.label.empty() || !difference.empty()) return difference;
    }
    return find_difference(result, labelled_.try_emplace(record.label, result.rows).first->second, record.order);
  }

  Database database_;
  std::map<std::string, Connection> connections_;
  std::map<std::string, std::vector<TextRow>> labelled_;
};

struct Tally {
  std::size_t passed = 0;
  std::size_t failed = 0;
};

void run_file(const fs::path& path, const std::string& configuration, const Database::Settings& settings,
              Tally& tally) {
  const auto fail = [&](const std::string& place, std::string_view problem) {
    fmt::print("{} [{}]: {}\n\n", place, configuration, problem);
    std::fflush(stdout);
    ++tally.failed;
  };
  try {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read the file");
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const ScratchFolder scratch;
    const Variables places = {{"DIR", fs::absolute(path).parent_path().string()}, {"TEST_DIR", scratch.path()}};
    Judge judge(settings);
    for (const Record& record : parse_script(text, configuration, places)) {
      if (const std::string problem = judge.run(record); problem.empty()) {
        ++tally.passed;
      } else {
        fail(fmt::format("{}:{}", path.string(), record.line), problem + "\n" + record.sql);
      }
    }
  } catch (const std::exception& error) {
    fail(path.string(), error.what());
  }
}

void add_test_files(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) return files.push_back(path);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".test") files.push_back(entry.path());
  }
}

int run(const std::vector<std::string>& arguments) {
  const Configurations known = all_configurations();
  Configurations chosen;
  std::vector<fs::path> files;
  for (const std::string& argument : arguments) {
    if (const auto named = argument.starts_with("--") ? known.find(argument.substr(2)) : known.end();
        named != known.end()) {
      chosen.insert(*named);
    } else {
      add_test_files(argument, files);
    }
  }
  if (files.empty()) {
    fmt::print(stderr,
               "usage: sql_runner [--default] [--unoptimized] [--one_thread] [--four_threads] FILE|FOLDER...\n");
    return 2;
  }
  std::ranges::sort(files);
  Tally tally;
  for (const fs::path& file : files) {
    for (const auto& [name, settings] : chosen.empty() ? known : chosen) run_file(file, name, settings, tally);
  }
  fmt::print("{} passed, {} failed\n", tally.passed, tally.failed);
  return tally.failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace tiercel::sql_runner

int main(int argument_count, char** arguments) {
  return tiercel::sql_runner::run({arguments + 1, arguments + argument_count});
}
