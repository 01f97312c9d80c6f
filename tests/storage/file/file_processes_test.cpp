#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <thread>

#include "faults/processes.h"
#include "file_history.h"

namespace tiercel::test {
namespace {

using namespace std::chrono_literals;
using Report = ChildProcess::Report;

class FileProcesses : public testing::Test {
 protected:
  FileHistory open(bool read_only = false) const { return {local_file_system(), path_, read_only}; }

  // Returns once the child has the lock, and a record in the log that it has not synced.
  std::unique_ptr<ChildProcess> start_stuck_writer() const {
    auto child = std::make_unique<ChildProcess>([&](const Report& report) {
      FileHistory history = open();
      history.commit();
      const WriterLock lock(history.file());
      history.file().read_news();
      history.file().append("never committed");
      report(0);
      ChildProcess::sleep_until_killed();
    });
    EXPECT_EQ(child->next_report(), 0);
    return child;
  }

  ScratchFolder folder_;
  const std::string path_ = folder_.file("shared.db");
};

TEST_F(FileProcesses, AWriterKeepsOutWritersButNotReadersAndOnlyWhileItLives) {
  std::unique_ptr<ChildProcess> child = start_stuck_writer();
  FileHistory history = open();
  EXPECT_EQ(history.read(), 1);
  EXPECT_EQ(error_of([&] { history.file().lock_for_writing(20ms, [] {}); }).value().code(), ErrorCode::kConflict);
  const auto interrupt = [] { throw Error(ErrorCode::kInterrupted, "stop"); };
  EXPECT_EQ(error_of([&] { history.file().lock_for_writing(1h, interrupt); }).value().code(), ErrorCode::kInterrupted);

  child.reset();
  history.commit();
  EXPECT_EQ(open().read(), 2);
}

TEST_F(FileProcesses, AWaiterThatWasStoppedIsPassed) {
  FileHistory history = open();
  std::optional<WriterLock> lock(history.file());
  ChildProcess waiter([&](const Report&) { open().commit(); });
  while (!history.file().has_waiting_writers()) std::this_thread::sleep_for(1ms);
  waiter.send_signal(SIGSTOP);
  lock.reset();
  history.commit();
  waiter.send_signal(SIGCONT);
  EXPECT_TRUE(waiter.succeeds());
  EXPECT_EQ(history.read(), 2);
}

TEST_F(FileProcesses, WritersThatStartTogetherCreateOneDatabaseAndTakeTurns) {
  std::list<ChildProcess> writers;
  for (int i = 0; i < 4; ++i) {
    writers.emplace_back([&](const Report&) {
      FileHistory history = open();
      for (int commit = 1; commit <= 12; ++commit) {
        history.commit();
        if (commit % 5 == 0) history.checkpoint();
        history.read();
      }
    });
  }
  for (ChildProcess& writer : writers) EXPECT_TRUE(writer.succeeds());
  EXPECT_EQ(open().read(), 48);
  EXPECT_TRUE(open().file().check([] {}).empty());
}

TEST_F(FileProcesses, ReadersFollowWritersThatAreKilled) {
  FileHistory resident = open();
  for (int round = 0; round < 8; ++round) {
    ChildProcess writer([&](const Report& report) {
      for (FileHistory history = open();; report(history.read())) {
        history.commit();
        if (history.read() % 3 == 0) history.checkpoint();
      }
    });
    for (int i = 0; i <= round; ++i) {
      const int acknowledged = writer.next_report();
      ASSERT_GT(acknowledged, 0);
      EXPECT_GE(resident.read(), acknowledged);
      EXPECT_GE(open(true).read(), acknowledged);
    }
  }
}

TEST_F(FileProcesses, AChildNeitherUsesNorKeepsItsParentsLocks) {
  FileHistory history = open();
  std::optional<WriterLock> lock(history.file());
  ChildProcess child([&](const Report& report) {
    report(error_of([&] { history.read(); }).has_value());
    lock.reset();
    report(0);
    ChildProcess::sleep_until_killed();
  });
  EXPECT_EQ(child.next_report(), 1);
  EXPECT_EQ(child.next_report(), 0);
  EXPECT_FALSE(open().file().try_lock_for_writing());
  lock.reset();
  EXPECT_TRUE(open().file().try_lock_for_writing());
}

TEST_F(FileProcesses, ALimitOnFileSizesIsAnErrorAndNotASignal) {
  ChildProcess child([&](const Report& report) {
    FileHistory history = open();
    const rlimit limit{50'000, 50'000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    while (!error_of([&] { history.commit(); })) {
    }
    report(history.read());
  });
  EXPECT_EQ(child.next_report(), FileHistory::kBulkEvery - 1);
}

TEST_F(FileProcesses, EveryNameOfAFileLeadsToOneLog) {
  FileHistory history = open();
  history.commit();
  std::filesystem::create_symlink(path_, folder_.file("link.db"));
  FileHistory(local_file_system(), folder_.file("link.db")).commit();
  EXPECT_EQ(history.read(), 2);
}

TEST_F(FileProcesses, ReadOnlyModeCreatesAndWritesNothing) {
  EXPECT_EQ(error_of([&] { open(true); }).value().code(), ErrorCode::kIo);
  EXPECT_FALSE(std::filesystem::exists(path_));
  open();
  EXPECT_EQ(error_of([&] { open(true).commit(); }).value().code(), ErrorCode::kReadOnly);
}

}  // namespace
}  // namespace tiercel::test
