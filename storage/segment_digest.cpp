#include "storage/segment_digest.h"

#include <algorithm>

#include "common/error.h"
#include "storage/storage_context.h"
#include "types/text_filter.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

struct Kind {
  Encoding encoding;
  Lane lane;
  bool operator==(const Kind&) const = default;
};

// A kind's code in a file is its position here, so this list only ever grows at its end.
constexpr Kind kStoredKinds[] = {
    {Encoding::kFrameOfReference, Lane::kInt64}, {Encoding::kScaledFloat, Lane::kFloat32},
    {Encoding::kScaledFloat, Lane::kFloat64},    {Encoding::kPlain, Lane::kInt128},
    {Encoding::kPlain, Lane::kFloat32},          {Encoding::kPlain, Lane::kFloat64},
    {Encoding::kPlain, Lane::kInterval},         {Encoding::kDictionaryText, Lane::kString},
    {Encoding::kPlainText, Lane::kString},       {Encoding::kAllNull, Lane::kInt64},
    {Encoding::kAllNull, Lane::kFloat32},        {Encoding::kAllNull, Lane::kFloat64},
    {Encoding::kAllNull, Lane::kInterval},       {Encoding::kAllNull, Lane::kString}};

// Holds the codes of all entries that lie within the bounds.
IntegerRange code_bounds(const Dictionary& dictionary, std::string_view min, std::string_view max) {
  const std::size_t last = dictionary.size - 1;
  return {lower_bound_code(dictionary, min), max.size() < kTextBoundBytes ? lower_bound_code(dictionary, max) : last};
}

ZoneVerdict judge_values(const SegmentDigest& digest, const ColumnFilter& filter, const ColumnLayout& layout) {
  if (is_integer_lane(digest.lane)) return judge_integers(filter, digest.zone.integers, digest.row_count);
  if (digest.lane != Lane::kString) return judge_floats(filter, digest.zone.floats);
  if (layout.dictionary == nullptr || !tests_codes(filter)) return judge_text(filter, digest.min_text, digest.max_text);
  return judge_integers(filter, code_bounds(*layout.dictionary, digest.min_text, digest.max_text), digest.row_count);
}

void load_bounds(SegmentDigest& digest, RecordReader& reader) {
  ZoneMap& zone = digest.zone;
  if (is_integer_lane(digest.lane)) {
    zone.integers.min = reader.read_signed();
    zone.integers.max = reader.read_signed();
    reader.expect(!zone.integers.empty() && lane_range(digest.lane).contains(zone.integers), "a range is impossible");
  } else if (digest.lane == Lane::kString) {
    zone.max_string_bytes = static_cast<std::uint32_t>(reader.read_unsigned(kMaxStringBytes));
    digest.min_text = reader.read_raw(reader.read_unsigned(kTextBoundBytes));
    digest.max_text = reader.read_raw(reader.read_unsigned(kTextBoundBytes));
    reader.expect(digest.min_text <= digest.max_text, "a range is impossible");
  } else if (digest.lane != Lane::kInterval) {
    zone.floats.min = reader.read_double();
    zone.floats.max = reader.read_double();
  }
}

void save_bounds(const SegmentDigest& digest, RecordWriter& writer) {
  if (is_integer_lane(digest.lane)) {
    writer.write_signed(digest.zone.integers.min);
    writer.write_signed(digest.zone.integers.max);
  } else if (digest.lane == Lane::kString) {
    writer.write_unsigned(digest.zone.max_string_bytes);
    writer.write_text(digest.min_text);
    writer.write_text(digest.max_text);
  } else if (digest.lane != Lane::kInterval) {
    writer.write_double(digest.zone.floats.min);
    writer.write_double(digest.zone.floats.max);
  }
}

}  // namespace

SegmentDigest SegmentDigest::of(const Segment& segment) {
  return {.zone = segment.zone(),
          .min_text = std::string(segment.min_text()),
          .max_text = std::string(segment.max_text()),
          .row_count = segment.row_count(),
          .size_bytes = segment.bytes().size(),
          .encoding = segment.header().encoding,
          .lane = segment.header().lane};
}

SegmentDigest SegmentDigest::load(RecordReader& reader) {
  const Kind kind = kStoredKinds[reader.read_unsigned(std::size(kStoredKinds) - 1)];
  SegmentDigest digest = {.encoding = kind.encoding, .lane = kind.lane};
  digest.row_count = reader.read_unsigned(kMaxRowGroupRows);
  digest.zone.null_count = static_cast<std::uint32_t>(reader.read_unsigned(digest.row_count));
  const bool all_null = digest.zone.null_count == digest.row_count;
  reader.expect(digest.row_count != 0 && all_null == (kind.encoding == Encoding::kAllNull), "a row count is wrong");
  digest.size_bytes = reader.read_unsigned();
  const bool can_have_order = digest.zone.null_count == 0 && (is_integer_lane(kind.lane) || kind.lane == Lane::kString);
  const std::uint64_t order = reader.read_unsigned(can_have_order ? 4 : 0);
  digest.zone.ascending = order == 1 || order == 2;
  digest.zone.strictly_ascending = order == 2;
  digest.zone.descending = order >= 3;
  digest.zone.strictly_descending = order == 4;
  if (!all_null) load_bounds(digest, reader);
  return digest;
}

void SegmentDigest::save(RecordWriter& writer) const {
  const Kind* kind = std::ranges::find(kStoredKinds, Kind{encoding, lane});
  TIERCEL_CHECK(kind != std::end(kStoredKinds));
  writer.write_unsigned(static_cast<std::uint64_t>(kind - kStoredKinds));
  writer.write_unsigned(row_count);
  writer.write_unsigned(zone.null_count);
  writer.write_unsigned(size_bytes);
  writer.write_unsigned((zone.descending  ? 3
                         : zone.ascending ? 1
                                          : 0) +
                        (zone.strictly_ascending || zone.strictly_descending ? 1 : 0));
  if (encoding != Encoding::kAllNull) save_bounds(*this, writer);
}

ZoneVerdict SegmentDigest::judge(const ColumnFilter& filter, const ColumnLayout& layout) const {
  return judge_with_nulls(filter, judge_values(*this, filter, layout), zone.null_count, row_count);
}

}  // namespace tiercel
