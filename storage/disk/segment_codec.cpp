#include "storage/disk/segment_codec.h"

#include <algorithm>

#include "storage/disk/byte_codec.h"
#include "storage/disk/integer_codec.h"
#include "storage/encodings/encodings.h"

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
  values.expect(values.at_end(), "a segment has bytes to spare");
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
