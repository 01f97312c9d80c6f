#include "storage/disk/segment_codec.h"

#include <algorithm>

#include "storage/disk/byte_codec.h"
#include "storage/disk/integer_codec.h"
#include "storage/encodings/encodings.h"
#include "storage/packing_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

bool stores_validity(std::size_t null_count, std::size_t row_count) {
  return null_count != 0 && null_count != row_count;
}

const std::uint64_t* expand_validity(const SegmentDigest& digest, RecordReader& reader, Arena& scratch) {
  if (digest.zone.null_count == 0) return nullptr;
  const std::size_t word_count = mask_words(digest.row_count);
  auto* validity = scratch.allocate_zeroed<std::uint64_t>(word_count);
  if (!stores_validity(digest.zone.null_count, digest.row_count)) return validity;
  expand_bytes(reader, std::as_writable_bytes(std::span(validity, word_count)));
  reader.expect(count_set_bits(validity, digest.row_count) + digest.zone.null_count == digest.row_count,
                "the number of NULLs is wrong");
  return validity;
}

SegmentPtr expand_values(const SegmentDigest& digest, RecordReader& dictionary, RecordReader& values,
                         SegmentWriter& writer) {
  switch (digest.encoding) {
    case Encoding::kAllNull:
      break;
    case Encoding::kFrameOfReference:
      return expand_frame_of_reference(values, writer);
    case Encoding::kScaledFloat:
      return expand_scaled_floats(digest.lane, values, writer);
    case Encoding::kPlain:
      return expand_plain(digest.lane, values, writer);
    case Encoding::kDictionaryText:
      return expand_dictionary_text(dictionary, values, writer);
    case Encoding::kPlainText:
      return expand_plain_text(values, writer);
  }
  return encode_all_null(digest.lane, writer);
}

template <typename T>
bool is_in_order(const Segment& segment, Arena& scratch) {
  const ZoneMap& zone = segment.zone();
  const auto is_misplaced = [strictly = zone.strictly_ascending || zone.strictly_descending,
                             descends = zone.descending](const T& first, const T& second) {
    const T& lower = descends ? second : first;
    const T& upper = descends ? first : second;
    return strictly ? !(lower < upper) : upper < lower;
  };
  // Each batch starts with the last row of the one before.
  for (std::size_t first = 0; first + 1 < segment.row_count(); first += kBatchRows - 1) {
    scratch.reset();
    const auto rows = RowSelection::range(first, std::min(kBatchRows, segment.row_count() - first));
    const Vector batch = flatten(segment.read(0, rows, {.lane = lane_of<T>()}, scratch), rows.count, scratch);
    const std::span values(batch.values<T>(), rows.count);
    if constexpr (std::is_same_v<T, std::int64_t>) {
      const IntegerProfile profile = profile_integers(values.data(), values.size());
      if (zone.ascending && (zone.strictly_ascending ? profile.strictly_ascending : profile.ascending)) continue;
    }
    if (std::ranges::adjacent_find(values, is_misplaced) != values.end()) return false;
  }
  return true;
}

// Plans take strict order for uniqueness, and size their tables by it.
bool has_stated_order(const Segment& segment, Arena& scratch) {
  if (!segment.zone().ascending && !segment.zone().descending) return true;
  if (segment.header().lane == Lane::kString) return is_in_order<StringRef>(segment, scratch);
  return segment.header().lane == Lane::kInt128 ? is_in_order<Int128>(segment, scratch)
                                                : is_in_order<std::int64_t>(segment, scratch);
}

}  // namespace

void compress_segment(const Segment& segment, DiskWriter& dictionary, DiskWriter& values) {
  if (stores_validity(segment.zone().null_count, segment.row_count())) {
    const Section validity = segment.header().validity;
    compress_bytes(segment.bytes().subspan(validity.offset, validity.bytes), values);
  }
  segment.compress_values(dictionary, values);
}

SegmentPtr expand_segment(const SegmentDigest& digest, const DistinctSketch& sketch, RecordReader& dictionary,
                          RecordReader& values, MemoryPool& memory) {
  Arena scratch(memory);
  SegmentWriter writer(digest.row_count, expand_validity(digest, values, scratch), scratch);
  writer.zone() = digest.zone;
  writer.sketch() = sketch;
  if (digest.lane == Lane::kString && digest.encoding != Encoding::kAllNull) {
    writer.set_text_bounds(digest.min_text, digest.max_text);
  }
  SegmentPtr segment = expand_values(digest, dictionary, values, writer);
  dictionary.expect(dictionary.at_end(), "a dictionary has bytes to spare");
  values.expect(values.at_end(), "a segment has bytes to spare");
  values.expect(has_stated_order(*segment, scratch), "values are out of order");
  return segment;
}

void compress_sketch(const DistinctSketch& sketch, DiskWriter& writer) {
  compress_integers({.data = sketch.ranks().data(), .lane = Lane::kInt8}, sketch.ranks().size(), writer);
}

DistinctSketch expand_sketch(RecordReader& reader) {
  DistinctSketch sketch;
  expand_integers(reader, Lane::kInt8, sketch.ranks().size(), sketch.ranks().data());
  std::uint8_t all_bits = 0;
  for (const std::uint8_t rank : sketch.ranks()) all_bits |= rank;
  reader.expect(all_bits < 64, "a sketch is impossible");
  return sketch;
}

}  // namespace tiercel
