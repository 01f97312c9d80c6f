#include "common/temp_file.h"

#include <gtest/gtest.h>

#include <cstring>

#include "common/error.h"

namespace tiercel {
namespace {

class TempFileTest : public testing::Test {
 protected:
  StoredBytes store(std::size_t size, char fill) {
    std::memset(writer_.reserve(size), fill, size);
    return writer_.commit(size);
  }

  static std::string load(const StoredBytes& stored) {
    std::string bytes(stored.size(), 0);
    stored.read(reinterpret_cast<std::byte*>(bytes.data()));
    return bytes;
  }

  MemoryPool memory_;
  std::atomic<std::uint64_t> total_bytes_ = 0;
  TempFile file_{{.directory = testing::TempDir(), .max_bytes = 2 << 20}, total_bytes_};
  TempUser user_{"a test"};
  TempWriter writer_{file_, user_, memory_};
};

TEST_F(TempFileTest, SpaceIsReusedAndWhatIsKeptStays) {
  const StoredBytes kept = store(10, 'k');
  for (char round = 0; round < 20; ++round) {
    const StoredBytes small = store(1000, round);
    const StoredBytes large = store(700'000, 'l');
    writer_.flush();
    EXPECT_EQ(load(small), std::string(1000, round));
    EXPECT_EQ(load(large), std::string(700'000, 'l'));
  }
  EXPECT_EQ(load(kept), "kkkkkkkkkk");
  EXPECT_GT(user_.written_bytes, 10 * total_bytes_);
}

TEST_F(TempFileTest, ChangedOrLostBytesAreAnError) {
  std::unique_ptr<SharedFile> owned = create_unnamed_file(testing::TempDir());
  SharedFile& disk = *owned;
  file_.use(std::move(owned));
  const StoredBytes first = store(100, 'a');
  const StoredBytes second = store(100, 'b');
  writer_.flush();
  const std::byte wrong{'c'};
  disk.write(99, {&wrong, 1});
  EXPECT_THROW(load(first), Error);
  EXPECT_EQ(load(second), std::string(100, 'b'));
  disk.cut(199);
  EXPECT_THROW(load(second), Error);
}

}  // namespace
}  // namespace tiercel
