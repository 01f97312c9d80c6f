// COPY and the reading of many files, against the operating system: failing disks, links, pipes and descriptors.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "file_databases.h"

namespace tiercel::test {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;

class ResourceLimit {
 public:
  ResourceLimit(int resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &earlier_);
    const rlimit lowered{value, earlier_.rlim_max};
    setrlimit(resource, &lowered);
  }
  ~ResourceLimit() { setrlimit(resource_, &earlier_); }

 private:
  int resource_;
  rlimit earlier_{};
};

std::string text_of(const fs::path& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class Copy : public testing::Test {
 protected:
  Copy() {
    fs::create_directory(folder_);
    run("SET threads = 4; SET memory_limit = '1GB'");
  }
  ~Copy() override { fs::remove_all(folder_); }

  // @ stands for the test's folder.
  std::string expand(std::string_view sql) const {
    std::string text;
    for (const char c : sql) text += c == '@' ? folder_.string() + '/' : std::string(1, c);
    return text;
  }
  void run(std::string_view sql) { test::run(connection_, expand(sql)); }
  Numbers numbers(std::string_view sql) { return test::numbers(connection_, expand(sql)); }

  std::string error_of(std::string_view sql) {
    try {
      run(sql);
    } catch (const Error& error) {
      return error.message();
    }
    return "no error";
  }

  // Hidden files and empty folders too.
  Contents contents() const {
    Contents found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
      found[entry.path().lexically_relative(folder_)] = entry.is_regular_file() ? text_of(entry) : "";
    }
    return found;
  }

  fs::path folder_ = fs::path(testing::TempDir()) / fmt::format("tiercel-copy-{}", getpid());
  std::shared_ptr<Database> database_ = std::make_shared<Database>("", Settings{.memory_limit_bytes = 1 << 30});
  Connection connection_{database_};
};

constexpr std::string_view kTargets[] = {"'@old.csv'",
                                         "'@new.csv.gz'",
                                         "'@old.parquet'",
                                         "'@new' (PARTITION_BY k)",
                                         "'@old' (PARTITION_BY k, OVERWRITE, FORMAT parquet)",
                                         "'@old' (PARTITION_BY k, APPEND)"};
constexpr std::string_view kOldFiles =
    "CREATE TABLE old AS SELECT 1 AS h, 1 AS k; COPY old TO '@old.csv'; COPY old TO '@old.parquet';"
    "COPY old TO '@old' (PARTITION_BY k)";

TEST_F(Copy, ChangesNothingWhenTheDiskFills) {
  run(kOldFiles);
  const Contents before = contents();
  for (const std::string_view target : kTargets) {
    for (const rlim_t room : {0, 100, 50'000}) {
      std::string error;
      {
        const ResourceLimit limit(RLIMIT_FSIZE, room);
        error = error_of(fmt::format("COPY (SELECT hash(range) AS h, range % 2 AS k FROM range(40000)) TO {}", target));
      }
      EXPECT_TRUE(error.starts_with(expand("cannot write \"@")) && error.ends_with("File too large")) << error;
      EXPECT_EQ(contents(), before) << target;
    }
  }
}

TEST_F(Copy, ChangesNothingWhenMemoryRunsOut) {
  run(kOldFiles);
  for (const std::string_view target : kTargets) {
    const Contents before = contents();
    const std::string sql = fmt::format("COPY (SELECT range AS h, range % 2 AS k FROM range(9)) TO {}", target);
    for (std::size_t allocation = 1;; ++allocation) {
      database_->memory()->fail_allocation(allocation);
      const bool succeeded = error_of(sql) == "no error";
      database_->memory()->fail_allocation(0);
      if (succeeded) break;
      ASSERT_EQ(contents(), before) << target;
      ASSERT_LT(allocation, 1000U);
    }
  }
}

TEST_F(Copy, ChangesNothingWhenInterrupted) {
  run(kOldFiles);
  const Contents before = contents();
  for (const std::string_view target : kTargets) {
    const std::jthread interrupter([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        connection_.interrupt();
      }
    });
    const std::string error =
        error_of(fmt::format("COPY (SELECT range AS h, 1 AS k FROM range(1000000000000)) TO {}", target));
    EXPECT_NE(error.find("interrupt"), std::string::npos) << error;
    EXPECT_EQ(contents(), before) << target;
  }
}

TEST_F(Copy, KeepsPermissionsAndLinks) {
  std::ofstream(folder_ / "private.csv") << "old";
  fs::permissions(folder_ / "private.csv", fs::perms{0640});
  fs::create_symlink("private.csv", folder_ / "link.csv");
  fs::create_symlink("absent.csv", folder_ / "dangling.csv");
  fs::create_symlink("loop.csv", folder_ / "loop.csv");
  run("COPY (SELECT 1 AS i) TO '@link.csv'; COPY (SELECT 2 AS i) TO '@dangling.csv'");
  EXPECT_TRUE(fs::is_symlink(folder_ / "link.csv"));
  EXPECT_EQ(text_of(folder_ / "private.csv"), "i\n1\n");
  EXPECT_EQ(fs::status(folder_ / "private.csv").permissions(), fs::perms{0640});
  EXPECT_EQ(text_of(folder_ / "absent.csv"), "i\n2\n");
  EXPECT_NE(error_of("COPY (SELECT 1) TO '@loop.csv'").find("symbolic links"), std::string::npos);
}

TEST_F(Copy, OverwriteLeavesAloneWhatALinkLeadsTo) {
  run("COPY (SELECT 1 AS i, 1 AS k) TO '@kept' (PARTITION_BY k)");
  fs::create_directory(folder_ / "target");
  fs::create_directory_symlink("../kept/k=1", folder_ / "target/k=1");
  run("COPY (SELECT 2 AS i, 1 AS k) TO '@target' (PARTITION_BY k, OVERWRITE)");
  EXPECT_EQ(numbers("SELECT i FROM '@*/*/*.csv'"), (Numbers{1, 2}));
}

TEST_F(Copy, HoldsFewDescriptorsForManyFiles) {
  const ResourceLimit limit(RLIMIT_NOFILE, 64);
  for (const std::string_view options : {"FORMAT parquet", "COMPRESSION gzip"}) {
    run(fmt::format(
        "COPY (SELECT range AS i, range % 200 AS k FROM range(1000)) TO '@p' (PARTITION_BY k, OVERWRITE, {})",
        options));
    EXPECT_EQ(numbers(fmt::format("SELECT count(DISTINCT k), sum(i) FROM read_{}('@p/*/*')",
                                  options == "FORMAT parquet" ? "parquet" : "csv")),
              (Numbers{200, 499'500}));
  }
}

// The first morsel becomes far more rows than the rest, and theirs come to more than the limit meanwhile.
TEST_F(Copy, KeepsTheOrderInBoundedMemoryBehindASlowMorsel) {
  for (const std::string_view file : {"slow.csv", "slow.arrow"}) {
    run(
        fmt::format("SET memory_limit = '48MB'; COPY (SELECT i, 'some text that takes up a little room' AS text FROM "
                    "range(1200000) t(i) "
                    "WHERE i >= 40000 OR length(md5(repeat(i::VARCHAR, 300))) > 0) TO '@{}'; SET memory_limit = '1GB'",
                    file));
    EXPECT_EQ(numbers(fmt::format(
                  "SELECT count(*) FROM (SELECT i, row_number() OVER () AS n FROM '@{}') WHERE i + 1 = n", file)),
              Numbers{1'200'000});
  }
}

TEST_F(Copy, ReadsAPipeOnceHoweverOftenItIsNamed) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { std::ofstream(folder_ / "pipe") << "i\n1\n2\n"; });
  EXPECT_EQ(numbers("SELECT sum(a.i * b.i) FROM read_csv('@pipe') a, read_csv('@pipe') b"), Numbers{9});
}

TEST_F(Copy, KeepsStandardInputForLaterStatements) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "i\n1\n2\n", 6), 6);
  const int earlier = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  for (const int end : ends) close(end);
  EXPECT_EQ(numbers("CREATE VIEW v AS FROM read_csv('/dev/stdin'); SELECT sum(i) FROM v"), Numbers{3});
  dup2(earlier, STDIN_FILENO);
  close(earlier);
}

TEST_F(Copy, WritesToAPipeAndSurvivesItsReaderLeaving) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  std::string received;
  std::jthread reader([&] { received = text_of(folder_ / "pipe"); });
  run("COPY (FROM range(2)) TO '@pipe'");
  reader.join();
  EXPECT_EQ(received, "range\n0\n1\n");

  reader = std::jthread([&] { std::ifstream(folder_ / "pipe").get(); });
  EXPECT_NE(error_of("COPY (FROM range(1000000)) TO '@pipe'").find("Broken pipe"), std::string::npos);
}

}  // namespace
}  // namespace tiercel::test
