#include <gtest/gtest.h>

#include <algorithm>

#include "faults/simulated_disk.h"
#include "file_history.h"
#include "storage/file/layout.h"

namespace tiercel::test {
namespace {

const std::string kPath = "/d.db";
const std::string kLogPath = "/d.db.wal";

std::string flipped(std::string bytes, std::size_t offset) {
  bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << offset % 8));
  return bytes;
}

bool mentions(const Error& error, std::string_view text) { return error.message().find(text) != std::string::npos; }

// A checkpoint of one commit, and a log of three more.
class FileDamage : public testing::Test {
 protected:
  static constexpr int kCommitCount = 4;

  FileDamage() {
    FileHistory history(disk_, kPath);
    history.commit();
    history.checkpoint();
    for (int commit = 2; commit <= kCommitCount; ++commit) {
      history.commit();
      commit_ends_.push_back(disk_.content(kLogPath).find_last_not_of('\0') + 1);
    }
    database_ = disk_.content(kPath);
    log_ = disk_.content(kLogPath).substr(0, commit_ends_.back() + 64);
  }

  void install(const std::string& database, const std::string& log) {
    disk_.set_content(kPath, database);
    disk_.set_content(kLogPath, log);
  }

  // Returns the number of commits, or nothing if they are refused in words that name the damaged file.
  std::optional<int> read(const std::string& database, const std::string& log) {
    install(database, log);
    std::optional<int> commit_count;
    const std::optional<Error> error = error_of([&] { commit_count = FileHistory(disk_, kPath).read(); });
    if (error) {
      EXPECT_TRUE(error->code() == ErrorCode::kCorruptFile || mentions(*error, "format version")) << error->what();
      EXPECT_TRUE(mentions(*error, '"' + (database == database_ ? kLogPath : kPath) + '"')) << error->what();
    }
    EXPECT_TRUE(disk_.content(kPath) == database && disk_.content(kLogPath) == log) << "reading changed the files";
    return commit_count;
  }

  int commits_before(std::size_t log_offset) const {
    return 1 + static_cast<int>(std::ranges::upper_bound(commit_ends_, log_offset) - commit_ends_.begin());
  }

  std::string refusal() {
    return error_of([&] { FileHistory(disk_, kPath); }).value().message();
  }

  SimulatedDisk disk_;
  std::string database_;
  std::string log_;
  std::vector<std::size_t> commit_ends_;
};

TEST_F(FileDamage, AFlipInTheFileGivesAllCommitsOrAnError) {
  int refused_count = 0;
  for (std::size_t offset = 0; offset < database_.size(); ++offset) {
    if (offset < dbfile::kFirstExtentOffset && offset % dbfile::kBlockBytes > 600) continue;  // Padding.
    const std::optional<int> commit_count = read(flipped(database_, offset), log_);
    ASSERT_EQ(commit_count.value_or(kCommitCount), kCommitCount) << offset;
    refused_count += commit_count ? 0 : 1;
  }
  EXPECT_GT(refused_count, 400);
}

TEST_F(FileDamage, AFileThatWasCutIsRefused) {
  for (std::size_t size = 0; size < database_.size(); size += size < 100 ? 1 : 37) {
    ASSERT_EQ(read(database_.substr(0, size), log_), std::nullopt) << size;
  }
}

TEST_F(FileDamage, AFlipInTheLogLosesAtMostTheLastCommit) {
  const std::size_t last_frame = dbfile::round_up(commit_ends_[commit_ends_.size() - 2], 8);
  for (std::size_t offset = 0; offset < log_.size(); ++offset) {
    const int at_least = offset < last_frame ? kCommitCount : kCommitCount - 1;
    ASSERT_GE(read(database_, flipped(log_, offset)).value_or(kCommitCount), at_least) << offset;
  }
}

TEST_F(FileDamage, ZerosOverAWholeCommitInTheMiddleOfTheLogAreReported) {
  const std::size_t begin = dbfile::round_up(commit_ends_[0], 8);
  install(database_, std::string(log_).replace(begin, commit_ends_[1] - begin, commit_ends_[1] - begin, '\0'));
  EXPECT_TRUE(refusal().starts_with(fmt::format("\"{}\" is damaged at byte {}", kLogPath, begin))) << refusal();
}

TEST_F(FileDamage, ATornLogKeepsTheCommitsBeforeTheTearAndCanBeContinued) {
  for (std::size_t size = 0; size < log_.size(); size += 8) {
    ASSERT_EQ(read(database_, log_.substr(0, size) + std::string(log_.size() - size, '\0')), commits_before(size));
    ASSERT_EQ(read(database_, log_.substr(0, size)), commits_before(size));
    FileHistory(disk_, kPath).commit();
    ASSERT_EQ(FileHistory(disk_, kPath).read(), commits_before(size) + 1);
  }
}

TEST_F(FileDamage, EitherRootIsEnoughAndTheNextWriterRepairsTheOther) {
  for (const std::uint64_t offset : dbfile::kRootOffsets) {
    EXPECT_EQ(read(flipped(database_, offset + 20), log_), kCommitCount);
    FileHistory history(disk_, kPath);
    EXPECT_EQ(history.file().check([] {}).size(), 1);
    history.commit();
    EXPECT_EQ(history.file().check([] {}).size(), 0);
  }
  EXPECT_EQ(read(flipped(flipped(database_, dbfile::kRootOffsets[0]), dbfile::kRootOffsets[1]), log_), std::nullopt);
}

TEST_F(FileDamage, CheckFindsEachDamageThatCameAfterOpening) {
  FileHistory history(disk_, kPath);
  EXPECT_EQ(history.file().check([] {}).size(), 0);
  const std::size_t extent = database_.find("<sample 1>");
  install(flipped(flipped(flipped(database_, 20), extent + 5), database_.size() - 1),
          flipped(log_, commit_ends_.back() - 1));
  const std::vector<std::string> problems = history.file().check([] {});
  ASSERT_EQ(problems.size(), 4);  // The header, the directory, the log and the extent.
  EXPECT_TRUE(problems.back().starts_with(fmt::format("\"{}\" is damaged at byte {}", kPath, extent)));
}

TEST_F(FileDamage, ALogOfAnotherDatabaseOrOfALaterFileIsRefused) {
  FileHistory(disk_, "/other.db").commit();
  install(database_, disk_.content("/other.db.wal"));
  EXPECT_EQ(refusal(), "\"/d.db.wal\" is the log of another database");

  install(database_, log_);
  for (int i = 0; i < 2; ++i) FileHistory(disk_, kPath).commit();
  disk_.set_content(kPath, database_);
  EXPECT_EQ(refusal(), "\"/d.db.wal\" is the log of a later version of the database file");
}

TEST_F(FileDamage, ALogThatACheckpointHasSwallowedIsIgnored) {
  FileHistory(disk_, kPath).checkpoint();
  EXPECT_FALSE(disk_.has_file(kLogPath));
  EXPECT_EQ(read(disk_.content(kPath), log_), kCommitCount);
}

TEST_F(FileDamage, AFileThatWasPartedFromItsLogIsRefusedUntilAnEmptyOneStandsIn) {
  disk_.remove(kLogPath);
  EXPECT_EQ(refusal(), R"(the latest commits of "/d.db" are in its log, and "/d.db.wal" is missing)");
  EXPECT_EQ(read(database_, ""), 1);
  {
    FileHistory history(disk_, kPath);
    const WriterLock lock(history.file());  // A writer that commits nothing leaves the empty log.
    history.read();
  }
  EXPECT_EQ(FileHistory(disk_, kPath).read(), 1);
}

TEST_F(FileDamage, ALogThatWasPartedFromItsFileIsKept) {
  disk_.remove(kPath);
  const std::string log = disk_.content(kLogPath);
  EXPECT_EQ(refusal(), R"(cannot create "/d.db": there is a log for it already, "/d.db.wal")");
  EXPECT_FALSE(disk_.has_file(kPath));
  EXPECT_EQ(disk_.content(kLogPath), log);
}

TEST(RemovedWhileOpen, NoCommitGoesToALogThatRecoveryWouldNotFind) {
  for (const std::string& path : {kPath, kLogPath}) {
    SimulatedDisk disk;
    FileHistory writer(disk, kPath);
    writer.commit();
    disk.remove(path);
    EXPECT_TRUE(mentions(error_of([&] { writer.commit(); }).value(), "moved or removed")) << path;
  }
}

TEST(RemovedWhileOpen, OnlyAProcessThatHasReadTheLogMayReplaceIt) {
  SimulatedDisk disk;
  FileHistory writer(disk, kPath);
  FileHistory other(disk, kPath);
  writer.commit();
  disk.remove(kLogPath);
  EXPECT_TRUE(mentions(error_of([&] { other.read(); }).value(), "is missing"));
  EXPECT_TRUE(mentions(error_of([&] { other.checkpoint(); }).value(), "is missing"));
  writer.checkpoint();
  other.commit();
  EXPECT_EQ(writer.read(), 2);
}

TEST_F(FileDamage, ANewerFormatIsRefusedByName) {
  const dbfile::FileHeader header = dbfile::sealed(dbfile::FileHeader{.version = 2});
  install(database_.replace(0, sizeof(header), reinterpret_cast<const char*>(&header), sizeof(header)), log_);
  EXPECT_EQ(refusal(), "\"/d.db\" has format version 2, and this Tiercel reads only up to version 1");
}

TEST(ForeignFile, IsRefusedAndLeftUntouched) {
  const std::vector<std::pair<std::string, std::string>> files = {{"x", "not a Tiercel database"},
                                                                  {std::string(20'000, '\0'), "not a Tiercel database"},
                                                                  {"SQLite format 3", "a SQLite database"},
                                                                  {"12345678DUCK", "a DuckDB database"},
                                                                  {"PAR1", "a Parquet file"}};
  for (const auto& [bytes, words] : files) {
    SimulatedDisk disk;
    disk.set_content(kPath, bytes);
    disk.set_content(kLogPath, "its own log");
    disk.set_hook([](DiskStep step) {
      EXPECT_EQ(step, DiskStep::kLook);
      return false;
    });
    EXPECT_TRUE(mentions(error_of([&] { FileHistory(disk, kPath); }).value(), words)) << words;
  }
}

}  // namespace
}  // namespace tiercel::test
