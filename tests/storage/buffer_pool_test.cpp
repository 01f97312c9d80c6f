// Stored segments, and the pool that keeps some of them in memory.
#include "storage/buffer_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "column_shapes.h"
#include "memory_extents.h"
#include "storage/stored_segment.h"
#include "test_segments.h"

namespace tiercel::test {
namespace {

class StoredSegments : public testing::Test {
 protected:
  static constexpr std::size_t kRows = 16'384;
  static constexpr std::size_t kSegmentBytes = 140'000;  // A little over what one takes.

  // Values that do not compress, and that tell which segment they belong to.
  static std::int64_t value_of(std::size_t number, std::size_t row) {
    return static_cast<std::int64_t>(core::hash_word(number * kRows + row));
  }

  StoredSegmentPtr make(std::size_t number) {
    Arena arena(memory_);
    auto* values = arena.allocate<std::int64_t>(kRows);
    for (std::size_t row = 0; row < kRows; ++row) values[row] = value_of(number, row);
    const VectorPiece piece = {flat_vector(values), kRows};
    return StoredSegment::make(encode_segment(Lane::kInt64, {&piece, 1}, arena));
  }

  void write_segments(std::size_t count) {
    while (segments_.size() < count) segments_.emplace_back(make(segments_.size()))->write_to(context_);
  }

  static bool holds_its_values(const Segment& segment, std::size_t number, Arena& arena) {
    const Vector last = segment.read(0, RowSelection::range(kRows - 1, 1), {.lane = Lane::kInt64}, arena);
    return last.values<std::int64_t>()[0] == value_of(number, kRows - 1);
  }

  // Returns whether the file was read.
  bool use(std::size_t number) {
    const std::size_t before = file_.read_bytes;
    Arena arena(memory_);
    EXPECT_TRUE(holds_its_values(*segments_[number]->pin(), number, arena)) << "segment " << number;
    return file_.read_bytes != before;
  }

  void evict_all() {
    const std::size_t limit = memory_.limit_bytes();
    memory_.set_limit_bytes(0);
    memory_.set_limit_bytes(limit);
  }

  static Record save(const StoredSegment& segment) {
    RecordWriter writer;
    segment.save(writer);
    return writer.take();
  }

  StoredSegmentPtr load(const Record& record) {
    RecordReader reader(record, "test");
    return StoredSegment::load(reader, context_);
  }

  static ErrorCode failure_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      return error.code();
    }
    ADD_FAILURE() << "it did not fail";
    return ErrorCode::kInternal;
  }

  MemoryPool memory_;
  BufferPool buffers_{memory_};
  MemoryExtents file_;
  StorageContext context_ = {&memory_, &buffers_, &file_};
  std::vector<StoredSegmentPtr> segments_;
};

TEST_F(StoredSegments, AreEvictedOnlyOnceWritten) {
  segments_ = {make(0)};
  evict_all();
  EXPECT_FALSE(use(0));
  segments_[0]->write_to(context_);
  const std::size_t written_bytes = file_.written_bytes;
  segments_[0]->write_to(context_);
  EXPECT_EQ(file_.written_bytes, written_bytes);
  EXPECT_FALSE(use(0));
  evict_all();
  EXPECT_EQ(memory_.used_bytes(), 0U);
  EXPECT_TRUE(use(0));
  EXPECT_FALSE(use(0));
}

TEST_F(StoredSegments, ManyTimesTheLimitAreWrittenAndScanned) {
  memory_.set_limit_bytes(12 * kSegmentBytes);
  write_segments(60);
  for (std::size_t step = 0; step < 2 * segments_.size(); ++step) use(step % segments_.size());
  segments_.clear();
  EXPECT_EQ(buffers_.cached_bytes(), 0U);
  EXPECT_EQ(memory_.used_bytes(), 0U);
}

TEST_F(StoredSegments, ABulkLoadKeepsOnlyItsLatest) {
  write_segments(300);
  EXPECT_LE(buffers_.cached_bytes(), std::size_t{32} << 20);
  EXPECT_FALSE(use(299));
  EXPECT_TRUE(use(0));
}

TEST_F(StoredSegments, GiveWayToAQueryUnlessPinned) {
  write_segments(8);
  memory_.set_limit_bytes(10 * kSegmentBytes);
  const SegmentPtr pinned[] = {segments_[2]->pin(), segments_[5]->pin()};
  EXPECT_EQ(failure_of([&] { memory_.allocate(9 * kSegmentBytes); }), ErrorCode::kOutOfMemory);
  memory_.allocate(7 * kSegmentBytes);
  EXPECT_EQ(buffers_.cached_bytes(), pinned[0]->bytes().size() + pinned[1]->bytes().size());
  EXPECT_FALSE(use(2));
  EXPECT_FALSE(use(5));
  EXPECT_TRUE(use(0));
}

TEST_F(StoredSegments, APinOutlivesItsSegment) {
  write_segments(1);
  const SegmentPtr pinned = segments_[0]->pin();
  segments_.clear();
  Arena arena(memory_);
  EXPECT_TRUE(holds_its_values(*pinned, 0, arena));
  EXPECT_EQ(buffers_.cached_bytes(), 0U);
}

TEST_F(StoredSegments, OneLongScanLeavesThoseInSteadyUse) {
  write_segments(60);
  evict_all();
  memory_.set_limit_bytes(12 * kSegmentBytes);
  for (const std::size_t hot : {0, 1, 2, 0, 1, 2}) use(hot);
  for (std::size_t cold = 3; cold < segments_.size(); ++cold) use(cold);
  for (const std::size_t hot : {0, 1, 2}) EXPECT_FALSE(use(hot));
}

TEST_F(StoredSegments, ANewWorkingSetDisplacesTheOld) {
  write_segments(32);
  evict_all();
  memory_.set_limit_bytes(20 * kSegmentBytes);
  std::size_t reads = 0;
  for (const std::size_t first : {0, 16}) {
    for (int round = 0; round < 10; ++round) {
      reads = 0;
      for (std::size_t number = first; number < first + 14; ++number) reads += use(number) ? 1 : 0;
    }
    EXPECT_EQ(reads, 0U);
  }
}

TEST_F(StoredSegments, ThreadsPinWriteAndEvictAtOnce) {
  write_segments(40);
  memory_.set_limit_bytes(30 * kSegmentBytes);
  std::vector<std::jthread> threads;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([this, seed] {
      Random random(seed);
      for (int step = 0; step < 400; ++step) {
        use(random.below(segments_.size()));
        if (step % 16 == 0) memory_.allocate(3 * kSegmentBytes);
        if (step % 50 == 0) make(0)->write_to(context_);
      }
    });
  }
  threads.clear();
  evict_all();
  EXPECT_EQ(memory_.used_bytes(), 0U);
}

TEST_F(StoredSegments, ThreadsThatMissTogetherReadOnce) {
  write_segments(20);
  evict_all();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([this] {
      for (std::size_t number = 0; number < segments_.size(); ++number) use(number);
    });
  }
  threads.clear();
  EXPECT_EQ(file_.read_bytes, file_.written_bytes);
}

TEST_F(StoredSegments, SurviveAFailingDisk) {
  segments_ = {make(0)};
  file_.broken = true;
  EXPECT_EQ(failure_of([&] { segments_[0]->write_to(context_); }), ErrorCode::kIo);
  EXPECT_FALSE(segments_[0]->is_written());
  file_.broken = false;
  segments_[0]->write_to(context_);
  evict_all();
  file_.broken = true;
  EXPECT_EQ(failure_of([&] { use(0); }), ErrorCode::kIo);
  EXPECT_EQ(memory_.used_bytes(), 0U);
  file_.broken = false;
  EXPECT_TRUE(use(0));
}

TEST_F(StoredSegments, MetadataThatIsReadAgainFindsThem) {
  write_segments(1);
  const Record record = save(*segments_[0]);
  EXPECT_EQ(load(record), segments_[0]);
  const std::uint64_t old_id = segments_[0]->id();
  segments_.clear();
  segments_ = {load(record)};
  EXPECT_NE(segments_[0]->id(), old_id);
  EXPECT_EQ(file_.read_bytes, 0U);
  EXPECT_TRUE(use(0));
}

class EveryShapeStored : public StoredSegments, public testing::WithParamInterface<shapes::Shape> {};

// Plans must not depend on what happens to be in memory.
TEST_P(EveryShapeStored, HasTheSameStatisticsFromItsOutline) {
  Random random(4);
  for (const std::size_t row_count : {300, 17'000}) {
    const Column column = generate(GetParam(), row_count, true, random);
    const Type type = column[0].type();
    const StoredSegmentPtr segment = StoredSegment::make(to_segment(column, memory_));
    const auto statistics = [&] {
      Arena arena(memory_);
      const Vector sample = segment->sample(40, 7, arena);
      EXPECT_TRUE(sample.is_flat());
      const auto dictionary = segment->has_dictionary() ? segment->dictionary() : nullptr;
      return std::tuple(to_column(sample, 40, type), segment->sketch().estimate(),
                        dictionary ? to_column(dictionary->values, dictionary->size, type) : Column());
    };
    const auto in_memory = statistics();
    segment->write_to(context_);
    evict_all();
    EXPECT_TRUE(statistics() == in_memory);
    if (segment->size_bytes() > (row_count > 300 ? 20'000 : 100'000)) {
      EXPECT_EQ(buffers_.cached_bytes(), 0U);
    }
    EXPECT_TRUE(to_column(*segment->pin(), type, memory_) == column);
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, EveryShapeStored, testing::ValuesIn(shapes::kShapes),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace tiercel::test
