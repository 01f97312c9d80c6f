#include <gtest/gtest.h>

#include <future>

#include "faults/trials.h"
#include "file_history.h"

namespace tiercel::test {
namespace {

const Trial kTrial{FileHistory::open, "ccockccccoccckcckoc", 6};
const Trial kShortTrial{FileHistory::open, "cckoccccckcck", 3};

TEST(FileFaults, PowerCut) { cut_power_at_every_step({kTrial.open, kTrial.workload, 30}); }
TEST(FileFaults, KillAndThenPowerCut) { kill_at_every_step(kShortTrial); }
TEST(FileFaults, OneWriteFails) { fail_every_step_once(kTrial, DiskStep::kWrite); }
TEST(FileFaults, OneSyncFails) { fail_every_step_once(kTrial, DiskStep::kSync); }
TEST(FileFaults, OneReadOrLockFails) { fail_every_step_once(kShortTrial, DiskStep::kLook); }
TEST(FileFaults, SyncsKeepFailing) { fail_from_every_step(kTrial, false); }
TEST(FileFaults, WritesAndSyncsKeepFailing) { fail_from_every_step(kShortTrial, true); }
TEST(FileFaults, FullDisk) { fill_disks_of_every_size(kTrial, 2'003); }
TEST(FileFaults, ReadersAtEveryStepOfAWriter) { read_at_every_step(kTrial); }
TEST(FileFaults, AWriterAtEveryStepOfAReader) { write_at_every_step_of_a_reader(kTrial); }

class FileLog : public testing::Test {
 protected:
  FileLog() { file_->read_news(); }
  ~FileLog() override { disk_.set_hook({}); }

  std::vector<std::string> durable_records() {
    const std::unique_ptr<SimulatedDisk> disk = disk_.after_power_cut(0);
    std::vector<std::string> records;
    for (const Record& record : DatabaseFile::open("/d", true, disk.get())->read_news().commits) {
      records.push_back(record.bytes);
    }
    return records;
  }
  void fail_next_sync() {
    disk_.set_hook(
        [armed = true](DiskStep step) mutable { return step == DiskStep::kSync && std::exchange(armed, false); });
  }

  SimulatedDisk disk_;
  std::shared_ptr<DatabaseFile> file_ = DatabaseFile::open("/d", false, &disk_);
  WriterLock lock_{*file_};
};

TEST_F(FileLog, RecordsThatArriveDuringASyncShareTheNext) {
  const LogPosition first = file_->append("first");
  int sync_count = 0;
  std::vector<std::future<void>> followers;
  disk_.set_hook([&](DiskStep step) {
    if (step != DiskStep::kSync || ++sync_count > 1) return false;
    for (const char* record : {"a", "b", "c"}) {
      followers.push_back(
          std::async(std::launch::async, [this, position = file_->append(record)] { file_->sync(position); }));
    }
    return false;
  });
  file_->sync(first);
  for (std::future<void>& follower : followers) follower.get();
  EXPECT_EQ(sync_count, 2);
  EXPECT_EQ(durable_records(), (std::vector<std::string>{"first", "a", "b", "c"}));
}

TEST_F(FileLog, AFailedSyncFailsEveryRecordThatWasNotDurableForGood) {
  const LogPosition kept = file_->append("kept");
  file_->sync(kept);
  const LogPosition first = file_->append("lost");
  const LogPosition second = file_->append("also lost");
  fail_next_sync();
  EXPECT_THROW(file_->sync(first), Error);
  EXPECT_TRUE(file_->has_failed_records());
  EXPECT_THROW(file_->append("refused"), Error);
  EXPECT_THROW(file_->checkpoint({"refused"}), Error);

  file_->drop_failed_records();
  file_->sync(file_->append("later"));
  EXPECT_THROW(file_->sync(second), Error);
  EXPECT_NO_THROW(file_->sync(kept));
  EXPECT_EQ(durable_records(), (std::vector<std::string>{"kept", "later"}));
}

TEST_F(FileLog, AnExtentThatAFailedSyncMayHaveLostIsWrittenAgain) {
  Record record{"metadata"};
  for (int i = 0; i < 20; ++i) record.extents.push_back(write_text(*file_, sample_bytes(i, 500)));
  fail_next_sync();
  EXPECT_THROW(file_->checkpoint(record), Error);
  file_->checkpoint(record);

  const std::unique_ptr<SimulatedDisk> disk = disk_.after_power_cut(0);
  const FileNews news = DatabaseFile::open("/d", true, disk.get())->read_news();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(read_text(*news.checkpoint->extents.at(i)), sample_bytes(i, 500));
}

}  // namespace
}  // namespace tiercel::test
