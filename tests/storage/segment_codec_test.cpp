// Each encoding on its way to the disk and back.
#include "storage/disk/segment_codec.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "byte_damage.h"
#include "column_shapes.h"
#include "storage/encodings/encodings.h"
#include "test_segments.h"

namespace tiercel::test {
namespace {

struct DiskImage {
  std::string digest;
  std::string dictionary;
  std::string values;
  bool operator==(const DiskImage&) const = default;
};

class SegmentCodec : public testing::Test {
 protected:
  static std::string save(const SegmentDigest& digest) {
    RecordWriter writer;
    digest.save(writer);
    return writer.take().bytes;
  }

  DiskImage compress(const Segment& segment) {
    DiskWriter dictionary(memory_);
    DiskWriter values(memory_);
    compress_segment(segment, dictionary, values);
    return {save(SegmentDigest::of(segment)), std::string(dictionary.text()), std::string(values.text())};
  }

  SegmentPtr expand(std::string_view digest_bytes, std::string_view dictionary_bytes, std::string_view value_bytes) {
    RecordReader digest(digest_bytes, "digest");
    RecordReader dictionary(dictionary_bytes, "dictionary");
    RecordReader values(value_bytes, "values");
    return expand_segment(SegmentDigest::load(digest), {}, dictionary, values, memory_);
  }

  // What operators trust, and so what a segment must keep to whatever bytes it came from.
  void expect_true_to_its_zone(const Segment& segment) {
    const ZoneMap& zone = segment.zone();
    const Lane lane = segment.header().lane;
    std::size_t null_count = 0;
    for (std::size_t first = 0; first < segment.row_count(); first += kBatchRows) {
      Arena arena(memory_);
      const auto rows = RowSelection::range(0, std::min(kBatchRows, segment.row_count() - first));
      const Vector batch = flatten(segment.read(first, rows, {.lane = lane}, arena), rows.count, arena);
      if (batch.validity != nullptr) null_count += rows.count - count_set_bits(batch.validity, rows.count);
      if (is_integer_lane(lane)) {
        const IntegerRange range = measure_range(batch, rows.count);
        ASSERT_TRUE(range.empty() || zone.integers.contains(range));
      }
      for (std::size_t row = 0; lane == Lane::kString && row < rows.count; ++row) {
        ASSERT_LE(std::string(batch.values<StringRef>()[row].view()).size(), zone.max_string_bytes);
      }
    }
    EXPECT_EQ(null_count, zone.null_count);
  }

  bool is_refused_with(const Column& column, const std::function<void(SegmentDigest&)>& falsify) {
    const SegmentPtr segment = to_segment(column, memory_);
    const DiskImage image = compress(*segment);
    SegmentDigest digest = SegmentDigest::of(*segment);
    falsify(digest);
    return is_refused([&] { expand(save(digest), image.dictionary, image.values); });
  }

  MemoryPool memory_;
  Random random_{3};
};

class EveryShapeOnDisk : public SegmentCodec, public testing::WithParamInterface<shapes::Shape> {
 protected:
  // Plain text is chosen only where a dictionary would be too large.
  std::size_t rows_for_encoding() const { return GetParam().encoding == Encoding::kPlainText ? 100'000 : 7000; }
};

TEST_P(EveryShapeOnDisk, ComesBackTheSameAndNoLarger) {
  for (const std::size_t row_count : {1UL, 64UL, 65UL, 2048UL, 2049UL, rows_for_encoding()}) {
    for (const bool with_nulls : {false, true}) {
      SCOPED_TRACE(testing::Message() << row_count << " rows, NULLs: " << with_nulls);
      const Column column = generate(GetParam(), row_count, with_nulls, random_);
      const SegmentPtr original = to_segment(column, memory_);
      const DiskImage image = compress(*original);
      const SegmentPtr copy = expand(image.digest, image.dictionary, image.values);
      ASSERT_TRUE(to_column(*copy, column[0].type(), memory_) == column);
      ASSERT_TRUE(compress(*copy) == image);
      ASSERT_LE(image.dictionary.size() + image.values.size(), original->bytes().size());
      if (row_count == rows_for_encoding()) {
        EXPECT_EQ(copy->header().encoding, GetParam().encoding);
      }
    }
  }
}

TEST_P(EveryShapeOnDisk, IsRefusedOrSafeWhenDamaged) {
  Column column = generate(GetParam(), 2100, random_.below(2) == 0, random_);
  DiskImage image = compress(*to_segment(column, memory_));
  if (GetParam().encoding == Encoding::kPlainText) {
    // The same layout in few rows, which the encoder would give a dictionary.
    Arena arena(memory_);
    const Vector text = to_vector(column[0].type(), column, arena);
    SegmentWriter writer(column.size(), text.validity, arena);
    std::vector<StringRef> strings(text.values<StringRef>(), text.values<StringRef>() + column.size());
    image = compress(*encode_plain_text(strings.data(), text.validity, writer));
  }
  decode_damaged_copies(image.digest, [&](std::string_view digest) {
    expect_true_to_its_zone(*expand(digest, image.dictionary, image.values));
  });
  decode_damaged_copies(image.dictionary, [&](std::string_view dictionary) {
    expect_true_to_its_zone(*expand(image.digest, dictionary, image.values));
  });
  decode_damaged_copies(image.values, [&](std::string_view values) {
    expect_true_to_its_zone(*expand(image.digest, image.dictionary, values));
  });
  EXPECT_TRUE(is_refused([&] { expand(image.digest, image.dictionary + "!", image.values); }));
  EXPECT_TRUE(is_refused([&] { expand(image.digest, image.dictionary, image.values + "!"); }));
}

INSTANTIATE_TEST_SUITE_P(Shapes, EveryShapeOnDisk, testing::ValuesIn(shapes::kShapes),
                         [](const auto& info) { return info.param.name; });

TEST_F(SegmentCodec, RefusesAnOrderThatTheValuesDoNotHave) {
  using MakeValue = Value (*)(std::int64_t);
  const MakeValue kinds[] = {[](std::int64_t i) { return Value::bigint(i); },
                             [](std::int64_t i) { return shapes::huge(Int128{i} << 100); },
                             [](std::int64_t i) { return Value::varchar(std::to_string(10'000 + i)); }};
  const auto claim_order = [](SegmentDigest& digest) { digest.zone.ascending = true; };
  const auto claim_strict_order = [](SegmentDigest& digest) { digest.zone.strictly_ascending = true; };
  for (const MakeValue value : kinds) {
    Column sorted;
    for (std::int64_t row = 0; row < 4200; ++row) sorted.push_back(value(row));
    EXPECT_FALSE(is_refused_with(sorted, claim_strict_order));
    Column reversed(sorted.rbegin(), sorted.rend());
    const auto claim_descent = [](SegmentDigest& digest) { digest.zone.descending = true; };
    EXPECT_FALSE(is_refused_with(reversed, claim_descent));
    std::swap(reversed[2047], reversed[2048]);
    EXPECT_TRUE(is_refused_with(reversed, claim_descent));
    for (const std::size_t row : {1, 2047, 2048, 4199}) {
      Column column = sorted;
      column[row] = column[row - 1];
      EXPECT_FALSE(is_refused_with(column, claim_order));
      EXPECT_TRUE(is_refused_with(column, claim_strict_order)) << "row " << row;
      column[row - 1] = sorted[row];
      EXPECT_TRUE(is_refused_with(column, claim_order)) << "row " << row;
    }
  }
  EXPECT_TRUE(is_refused_with({Value::bigint(1), Value::null(TypeId::kBigInt)}, claim_order));
}

TEST_F(SegmentCodec, RefusesBoundsThatTheValuesBreak) {
  const auto narrow = [](SegmentDigest& digest) { --digest.zone.integers.max; };
  EXPECT_TRUE(is_refused_with({Value::bigint(1), Value::bigint(9)}, narrow));
  EXPECT_TRUE(is_refused_with({shapes::huge(1), shapes::huge(Int128{1} << 100)}, narrow));
  EXPECT_TRUE(is_refused_with({Value::varchar("a"), Value::varchar("abc")},
                              [](SegmentDigest& digest) { digest.zone.max_string_bytes = 2; }));
}

TEST_F(SegmentCodec, KeepsASketch) {
  DistinctSketch sketch;
  for (int i = 0; i < 5000; ++i) sketch.add(random_.next());
  sketch.add(0);  // The highest rank.
  DiskWriter writer(memory_);
  compress_sketch(sketch, writer);
  RecordReader reader(writer.text(), "sketch");
  EXPECT_TRUE(std::ranges::equal(expand_sketch(reader).ranks(), sketch.ranks()));
  decode_damaged_copies(std::string(writer.text()), [](std::string_view bytes) {
    RecordReader damaged(bytes, "sketch");
    EXPECT_GE(expand_sketch(damaged).estimate(), 0);
  });
}

}  // namespace
}  // namespace tiercel::test
