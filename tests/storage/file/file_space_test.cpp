#include <gtest/gtest.h>

#include "faults/simulated_disk.h"
#include "file_history.h"

namespace tiercel::test {
namespace {

constexpr std::size_t kExtentBytes = 100'000;

class FileSpace : public testing::Test {
 protected:
  std::shared_ptr<DatabaseFile> open() { return DatabaseFile::open("/d", false, &disk_); }
  std::size_t size_in_extents() const { return disk_.content("/d").size() / kExtentBytes; }

  // Replaces the whole content by `count` new extents.
  static void rewrite(DatabaseFile& file, int seed, int count) {
    const WriterLock lock(file);
    file.read_news();
    Record record{"metadata"};
    for (int i = 0; i < count; ++i) record.extents.push_back(write_text(file, sample_bytes(seed + i, kExtentBytes)));
    file.checkpoint(record);
    file.shrink();
  }

  SimulatedDisk disk_;
};

TEST_F(FileSpace, RewritesReuseSpaceAndTheFileShrinks) {
  const auto file = open();
  for (int round = 0; round < 10; ++round) {
    rewrite(*file, round * 10, 5);
    EXPECT_LE(size_in_extents(), 6);
  }
  rewrite(*file, 0, 1);
  EXPECT_EQ(size_in_extents(), 1);
  EXPECT_TRUE(file->check([] {}).empty());
}

TEST_F(FileSpace, SmallExtentsAllOverTheFileDoNotKeepItLong) {
  const auto file = open();
  const WriterLock lock(*file);
  file->read_news();
  Record survivors{"metadata"};
  {
    Record all{"metadata"};
    for (int i = 0; i < 20; ++i) {
      all.extents.push_back(write_text(*file, sample_bytes(i, kExtentBytes)));
      survivors.extents.push_back(write_text(*file, sample_bytes(i, 100)));
    }
    survivors.extents.push_back(write_text(*file, sample_bytes(20, 3 * kExtentBytes)));
    all.extents.insert(all.extents.end(), survivors.extents.begin(), survivors.extents.end());
    file->checkpoint(all);
  }
  file->checkpoint(survivors);
  file->shrink();
  EXPECT_EQ(size_in_extents(), 3);
  EXPECT_TRUE(file->check([] {}).empty());
}

TEST_F(FileSpace, AnExtentStaysReadableWhileAnyProcessHasIt) {
  const auto writer = open();
  for (const auto& reader : {writer, open()}) {
    rewrite(*writer, 0, 4);
    reader->forget_news();
    ExtentPtr kept = reader->read_news().checkpoint->extents.back();
    for (int round = 1; round < 5; ++round) {
      rewrite(*open(), round * 10, 4);
      rewrite(*writer, round * 100, 4);
      reader->read_news();
      EXPECT_EQ(read_text(*kept), sample_bytes(3, kExtentBytes));
    }
    kept.reset();
    rewrite(*reader, 0, 0);
    rewrite(*writer, 0, 0);
    EXPECT_EQ(size_in_extents(), 0);
  }
}

TEST_F(FileSpace, AnExtentThatMovesIsStillOneObjectInEveryProcess) {
  const auto writer = open();
  rewrite(*writer, 0, 6);
  const WriterLock lock(*writer);
  writer->forget_news();
  const ExtentPtr last = writer->read_news().checkpoint->extents.back();
  writer->checkpoint({"metadata", {last}});

  const auto reader = open();
  const ExtentPtr seen = reader->read_news().checkpoint->extents.back();
  const std::string first_location = seen->location();
  writer->shrink();
  EXPECT_EQ(read_text(*seen), sample_bytes(5, kExtentBytes));
  EXPECT_EQ(reader->read_news().checkpoint.value().extents.back(), seen);
  EXPECT_NE(seen->location(), first_location);

  writer->shrink();
  EXPECT_EQ(size_in_extents(), 1);
  EXPECT_EQ(read_text(*seen), read_text(*last));
}

TEST_F(FileSpace, AnExtentThatNoRootListsIsKeptFromTheNextWriter) {
  const auto first = open();
  ExtentPtr unlisted;
  {
    const WriterLock lock(*first);
    first->read_news();
    unlisted = write_text(*first, sample_bytes(7, kExtentBytes));
  }
  rewrite(*open(), 0, 2);
  EXPECT_EQ(read_text(*unlisted), sample_bytes(7, kExtentBytes));
}

TEST_F(FileSpace, ALoadThatWasAbandonedGivesItsSpaceBack) {
  const auto file = open();
  {
    const WriterLock lock(*file);
    file->read_news();
    write_text(*file, sample_bytes(0, 3 * kExtentBytes));
  }
  EXPECT_EQ(size_in_extents(), 0);
}

}  // namespace
}  // namespace tiercel::test
