// Runs sqllogictest files through the public interface, each on a fresh database in each configuration.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "comparison.h"
#include "script.h"
#include "subject.h"

namespace tiercel::sql_runner {
namespace {

namespace fs = std::filesystem;

// The configuration that keeps the database in a file, and reopens it whenever it can.
constexpr const char* kReopened = "reopened";

// The configuration that runs on a GPU, or on the stand-in, and only when it is asked for.
constexpr const char* kGpu = "gpu";

// A configuration's name, and its settings.
using Configurations = std::map<std::string, Database::Settings>;

Configurations all_configurations() {
  return {{"default", {}},
          {"unoptimized", {{"disabled_optimizations", "all"}}},
          {"one_thread", {{"threads", "1"}}},
          {"four_threads", {{"threads", "4"}}},
          {"spilled", {{"force_spilling", "true"}}},
          {kReopened, {}},
          {kGpu, {{"gpu", "force"}}}};
}

// Syncing to a real disk would take most of the time.
fs::path scratch_root() { return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fs::temp_directory_path(); }

class ScratchFolder {
 public:
  ScratchFolder() : path_((scratch_root() / "tiercel-sql-XXXXXX").string()) {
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
  explicit Judge(Subject& subject) : subject_(subject) {}

  // What is wrong with the outcome, or "". Throws if the database does not open.
  std::string run(const Record& record) {
    if (record.directive != Directive::kSql) {
      subject_.follow(record);
      return "";
    }
    std::string problem = run_sql(record);
    subject_.after(record);
    return problem;
  }

 private:
  std::string run_sql(const Record& record) {
    try {
      if (record.expectation == Expectation::kRows) {
        return judge_rows(record, read_result(subject_.connection(record.connection).query(record.sql)));
      }
      subject_.connection(record.connection).execute(record.sql);
      return record.expectation == Expectation::kError ? "expected an error" : "";
    } catch (const Error& error) {
      return judge_error(record, error);
    }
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

  Subject& subject_;
  std::map<std::string, std::vector<TextRow>> labelled_;
};

struct Tally {
  std::size_t passed = 0;
  std::size_t failed = 0;
};

void run_file(const fs::path& path, const std::string& configuration, const Database::Settings& settings,
              Tally& tally) {
  std::string place = path.string();
  const auto fail = [&](std::string_view problem) {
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
    // The file's name gives the database the one that it has in memory.
    Subject subject(configuration == kReopened ? scratch.path() + "/memory.tiercel" : "", settings);
    Judge judge(subject);
    for (const Record& record : parse_script(text, configuration, places)) {
      place = fmt::format("{}:{}", path.string(), record.line);
      if (const std::string problem = judge.run(record); problem.empty()) {
        ++tally.passed;
      } else {
        fail(problem + "\n" + record.sql);
      }
    }
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void add_test_files(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) return files.push_back(path);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".test") files.push_back(entry.path());
  }
}

// Without a device the tests would pass on the CPU. Keeping it open also saves starting it again for each file.
bool open_gpu(const Database& database) {
  const TextResult devices =
      read_result(database.connect().query("SELECT status FROM gpu_devices() ORDER BY status <> 'ready'"));
  const std::string& status = devices.rows.at(0).at(0);
  if (status != "ready") fmt::print(stderr, "{}\n", status);
  return status == "ready";
}

int run(const std::vector<std::string>& arguments) {
  Configurations known = all_configurations();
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
               "usage: sql_runner [--default] [--unoptimized] [--one_thread] [--four_threads] [--spilled] [--reopened] "
               "[--gpu] FILE|FOLDER...\n");
    return 2;
  }
  known.erase(kGpu);
  const Database gpu_holder(":memory:");
  if (chosen.contains(kGpu) && !open_gpu(gpu_holder)) return 2;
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
