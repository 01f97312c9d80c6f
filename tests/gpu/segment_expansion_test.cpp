// The kernels that expand a file's segments, against the CPU's reader.
#include "gpu/columns/segment_expansion.h"

#include <set>

#include "storage/buffer_pool.h"
#include "storage/file/database_file.h"
#include "storage/segment_encoder.h"
#include "tests/gpu/test_device.h"
#include "tests/storage/column_shapes.h"

namespace tiercel::gpu {
namespace {

using test::shapes::Shape;

constexpr std::size_t kRows = 8 * kTileRows + 77;

const Shape kOrderedShapes[] = {
    {"runs",
     {},
     0,
     [](std::int64_t row, test::Random&) { return Value::bigint(row / 8 * (row / 8) * 7919 % 1'000'003); }},
    {"rising",
     {},
     0,
     [](std::int64_t row, test::Random& random) { return Value::bigint(row * 20 + random.below(20)); }},
    {"falling",
     {},
     0,
     [](std::int64_t row, test::Random& random) { return Value::bigint(-row * 900 - random.below(901)); }},
};

class SegmentExpansion : public DeviceTest {
 protected:
  SegmentExpansion() {
    file->lock_for_writing(std::chrono::seconds(1), [] {});
    file->read_news();
  }

  Record write(const test::Column& values) {
    Arena arena(memory);
    const VectorPiece piece = {test::to_vector(values[0].type(), values, arena), values.size()};
    const StoredSegmentPtr stored = StoredSegment::make(encode_segment(values[0].type(), {&piece, 1}, arena));
    stored->write_to(context);
    RecordWriter writer;
    stored->save(writer);
    return writer.take();
  }

  // A copy that is not in memory. `change` is given the bytes of its values, which then get the right checksum.
  StoredSegmentPtr load(Record record, FunctionRef<void(std::vector<std::byte>&)> change) {
    for (ExtentPtr& extent : record.extents) {
      std::vector<std::byte> bytes(extent->size_bytes());
      extent->read(bytes);
      if (&extent == &record.extents.back()) change(bytes);
      extent = file->write(bytes);
    }
    RecordReader reader(record, "a test");
    return StoredSegment::load(reader, context);
  }

  // Returns whether the device took it. The CPU must then take it too, and find the same.
  bool expands(const StoredSegmentPtr& stored) {
    FileTraffic traffic;
    const DeviceSegment segment =
        expand_segments(device, {&stored, 1}, BufferUse::kWorking, {nullptr, [] {}}, traffic)[0];
    if (!segment.batch) return false;
    const SegmentPtr expected = stored->pin();
    const SegmentParts theirs = find_parts(*expected);
    const SegmentParts& ours = segment.member().parts;
    EXPECT_EQ(ours.shape, theirs.shape);
    EXPECT_EQ(ours.shape & ~widest_shape(*stored), 0);
    EXPECT_EQ(ours.factor, theirs.factor);
    EXPECT_EQ(ours.dictionary_size, theirs.dictionary_size);
    Stream stream(device);
    const std::vector<std::byte> bytes = to_host<std::byte>(stream, segment.batch->memory);
    const auto is_same = [&](std::uint64_t SegmentParts::* part, std::size_t size) {
      return theirs.*part == 0 || std::memcmp(&bytes[ours.*part], &expected->bytes()[theirs.*part], size) == 0;
    };
    const std::size_t width = (ours.shape & kHasPlain) != 0 ? lane_bytes(stored->lane()) : 1U << ours.width_shift;
    EXPECT_TRUE(is_same(&SegmentParts::values, kRows * width));
    EXPECT_TRUE(is_same(&SegmentParts::tiles, tiles_in(kRows) * sizeof(TileBounds)));
    EXPECT_TRUE(is_same(&SegmentParts::validity, kRows / 8));
    EXPECT_TRUE(is_same(&SegmentParts::text_offsets, (ours.dictionary_size + 1) * sizeof(std::uint32_t)));
    return true;
  }

  ScratchPath path{"segments.db"};
  BufferPool buffers{memory};
  std::shared_ptr<DatabaseFile> file = DatabaseFile::open(path.text, false);
  StorageContext context = {.memory = &memory, .buffers = &buffers, .file = file.get()};
  test::Random random{1};
};

TEST_F(SegmentExpansion, GivesTheBytesThatTheCpuDoes) {
  std::set<std::string> expanded;
  for (const std::span<const Shape> shapes : {std::span<const Shape>(test::shapes::kShapes), {kOrderedShapes}}) {
    for (const Shape& shape : shapes) {
      SCOPED_TRACE(shape.name);
      for (const bool with_nulls : {false, true}) {
        if (with_nulls && kIsSanitized) continue;
        if (expands(load(write(generate(shape, kRows, with_nulls, random)), [](auto&) {}))) expanded.insert(shape.name);
      }
    }
  }
  for (const char* name : {"bytes", "framed_shorts", "ints", "longs", "near_least", "multiples", "prices",
                           "few_strings", "runs", "rising", "falling"}) {
    EXPECT_TRUE(expanded.contains(name)) << name;
  }
  EXPECT_FALSE(expanded.contains("sentences"));
}

TEST_F(SegmentExpansion, TakesNoChangedBytesThatTheCpuRefuses) {
  for (const Shape& shape : kOrderedShapes) {
    const Record record = write(generate(shape, kRows, false, random));
    int refusals = 0;
    for (int trial = 0; trial < (kIsSanitized ? 6 : 40); ++trial) {
      const auto change = [&](std::vector<std::byte>& bytes) {
        if (trial == 0) return bytes.pop_back();
        if (trial == 1) return bytes.push_back({});
        bytes[random.below(trial % 2 == 0 ? 100 : bytes.size())] ^= static_cast<std::byte>(1 << random.below(8));
      };
      refusals += expands(load(record, change)) ? 0 : 1;
    }
    EXPECT_GT(refusals, 2) << shape.name;
  }
}

}  // namespace
}  // namespace tiercel::gpu
