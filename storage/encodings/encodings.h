// The encodings, one to a file. encode_segment() chooses among them.
//
// Each encoder takes the writer's number of values, with every NULL replaced by a value of the column, and a writer
// whose zone map and sketch are filled in. One that may decline returns null before it has written anything.
#pragma once

#include "storage/record.h"
#include "storage/segment_writer.h"

namespace tiercel {

// Text with more distinct values than this, or with more bytes of them, is not worth a dictionary.
inline constexpr std::size_t kMaxDictionaryEntries = 65'536;
inline constexpr std::size_t kMaxDictionaryBytes = std::size_t{4} << 20;

inline bool may_fit_dictionary(const DistinctSketch& sketch) {
  constexpr double kSketchMargin = 1.1;
  return sketch.estimate() <= kMaxDictionaryEntries * kSketchMargin;
}

SegmentPtr encode_all_null(Lane lane, SegmentWriter& writer);
// Overwrites the values.
SegmentPtr encode_frame_of_reference(std::int64_t* values, SegmentWriter& writer);
SegmentPtr try_encode_scaled_floats(Vector values, SegmentWriter& writer);
// For any lane but that of strings.
SegmentPtr encode_plain(Vector values, SegmentWriter& writer);
SegmentPtr try_encode_dictionary_text(const StringRef* strings, const std::uint64_t* hashes, SegmentWriter& writer);
// Overwrites the strings of NULL rows.
SegmentPtr encode_plain_text(StringRef* strings, const std::uint64_t* validity, SegmentWriter& writer);

// Each of these reads what its encoding's compress_values() wrote, into a writer that has all but the values.
SegmentPtr expand_frame_of_reference(RecordReader& reader, SegmentWriter& writer);
SegmentPtr expand_scaled_floats(Lane lane, RecordReader& reader, SegmentWriter& writer);
SegmentPtr expand_plain(Lane lane, RecordReader& reader, SegmentWriter& writer);
SegmentPtr expand_dictionary_text(RecordReader& dictionary, RecordReader& codes, SegmentWriter& writer);
SegmentPtr expand_plain_text(RecordReader& reader, SegmentWriter& writer);
// The dictionary alone, of a segment with that zone map.
std::shared_ptr<const Dictionary> expand_dictionary(const ZoneMap& zone, RecordReader& reader, MemoryPool& memory);

}  // namespace tiercel
