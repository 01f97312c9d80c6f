#include "storage/disk/segment_extents.h"

#include "storage/disk/segment_codec.h"
#include "storage/encodings/encodings.h"

namespace tiercel {
namespace {

// A part up to this size costs less to read along with the outline than to read alone.
constexpr std::size_t kMaxInlineBytes = 4096;
// Of the segment in memory.
constexpr std::size_t kMaxBytesWithoutSample = 16 << 10;

// These are part of the file format.
constexpr std::uint64_t kHasDictionaryExtent = 1;
constexpr std::uint64_t kHasValuesExtent = 2;

Buffer read_extent(const Extent& extent, MemoryPool& memory) {
  Buffer bytes = memory.allocate(extent.size_bytes());
  extent.read({bytes.data(), bytes.size()});
  return bytes;
}

// The bytes of an extent or of a part of one, with a reader over them.
struct Part {
  Part(const Extent& extent, MemoryPool& memory)
      : bytes(read_extent(extent, memory)), reader({bytes.as<char>(), bytes.size()}, extent.location()) {}
  Part(std::string_view inline_bytes, const Extent& extent) : reader(inline_bytes, extent.location()) {}

  Buffer bytes;
  RecordReader reader;
};

// An outline, read as far as its sample.
class Outline {
 public:
  Outline(const Extent& extent, MemoryPool& memory)
      : extent_(extent),
        memory_(memory),
        whole_(extent, memory),
        sketch_(expand_sketch(whole_.reader)),
        dictionary_(whole_.reader.read_text()),
        values_(whole_.reader.read_text()) {}

  const DistinctSketch& sketch() const { return sketch_; }
  Part dictionary(const ExtentPtr& own) const { return own ? Part(*own, memory_) : Part(dictionary_, extent_); }
  Part values(const ExtentPtr& own) const { return own ? Part(*own, memory_) : Part(values_, extent_); }
  RecordReader& rest() { return whole_.reader; }

 private:
  const Extent& extent_;
  MemoryPool& memory_;
  Part whole_;
  DistinctSketch sketch_;
  std::string_view dictionary_;
  std::string_view values_;
};

void move_to_outline_if_small(std::optional<DiskWriter>& part, DiskWriter& outline) {
  const bool is_inline = part->bytes().size() <= kMaxInlineBytes;
  outline.write_text(is_inline ? part->text() : std::string_view());
  if (is_inline) part.reset();
}

void write_sample(const Segment& sample, DiskWriter& outline) {
  RecordWriter digest;
  SegmentDigest::of(sample).save(digest);
  const std::string digest_bytes = digest.take().bytes;
  outline.write_raw(digest_bytes.data(), digest_bytes.size());
  DiskWriter dictionary(outline.memory());
  DiskWriter values(outline.memory());
  compress_segment(sample, dictionary, values);
  outline.write_text(dictionary.text());
  outline.write_raw(values.bytes().data(), values.bytes().size());
}

bool lies_within(const SegmentDigest& part, const SegmentDigest& whole) {
  if (part.encoding == Encoding::kAllNull && part.lane == whole.lane) return whole.zone.null_count != 0;
  if (!is_integer_lane(part.lane)) return part.lane == whole.lane;
  return is_integer_lane(whole.lane) &&
         (part.zone.integers.empty() || whole.zone.integers.contains(part.zone.integers));
}

}  // namespace

CompressedSegment::CompressedSegment(const Segment& segment, const Segment* sample, MemoryPool& memory)
    : outline(memory), dictionary(memory), values(memory) {
  compress_sketch(segment.sketch(), outline);
  compress_segment(segment, *dictionary, *values);
  move_to_outline_if_small(dictionary, outline);
  move_to_outline_if_small(values, outline);
  // A sorted column can be tiny in the file, and still slow to expand.
  const bool is_quick_to_read = !dictionary && !values && segment.bytes().size() <= kMaxBytesWithoutSample;
  if (sample != nullptr && !is_quick_to_read) write_sample(*sample, outline);
}

std::vector<SegmentExtents> SegmentExtents::write(std::span<const CompressedSegment> segments, ExtentStore& file) {
  std::vector<std::span<const std::byte>> parts;
  for (const CompressedSegment& segment : segments) {
    if (segment.dictionary) parts.push_back(segment.dictionary->bytes());
    if (segment.values) parts.push_back(segment.values->bytes());
    parts.push_back(segment.outline.bytes());
  }
  const std::vector<ExtentPtr> written = file.write_together(parts);
  auto next = written.begin();
  std::vector<SegmentExtents> result;
  for (const CompressedSegment& segment : segments) {
    SegmentExtents& extents = result.emplace_back();
    if (segment.dictionary) extents.dictionary_ = *next++;
    if (segment.values) extents.values_ = *next++;
    extents.outline_ = *next++;
  }
  return result;
}

void SegmentExtents::list(std::vector<const Extent*>& extents) const {
  for (const Extent* extent : {dictionary_.get(), values_.get(), outline_.get()}) {
    if (extent != nullptr) extents.push_back(extent);
  }
}

SegmentExtents SegmentExtents::load(RecordReader& reader) {
  const std::uint64_t parts = reader.read_unsigned(kHasDictionaryExtent | kHasValuesExtent);
  SegmentExtents extents;
  extents.outline_ = reader.read_extent();
  if ((parts & kHasDictionaryExtent) != 0) extents.dictionary_ = reader.read_extent();
  if ((parts & kHasValuesExtent) != 0) extents.values_ = reader.read_extent();
  return extents;
}

void SegmentExtents::save(RecordWriter& writer) const {
  writer.write_unsigned((dictionary_ ? kHasDictionaryExtent : 0) | (values_ ? kHasValuesExtent : 0));
  writer.write_extent(outline_);
  if (dictionary_) writer.write_extent(dictionary_);
  if (values_) writer.write_extent(values_);
}

SegmentPtr SegmentExtents::read_segment(const SegmentDigest& digest, MemoryPool& memory) const {
  const Outline outline(*outline_, memory);
  Part dictionary = outline.dictionary(dictionary_);
  Part values = outline.values(values_);
  return expand_segment(digest, outline.sketch(), dictionary.reader, values.reader, memory);
}

DistinctSketch SegmentExtents::read_sketch(MemoryPool& memory) const { return Outline(*outline_, memory).sketch(); }

std::shared_ptr<const Dictionary> SegmentExtents::read_dictionary(const SegmentDigest& digest,
                                                                  MemoryPool& memory) const {
  const Outline outline(*outline_, memory);
  Part dictionary = outline.dictionary(dictionary_);
  return expand_dictionary(digest.zone, dictionary.reader, memory);
}

SegmentPtr SegmentExtents::read_sample(const SegmentDigest& digest, std::size_t row_count, MemoryPool& memory) const {
  Outline outline(*outline_, memory);
  RecordReader& rest = outline.rest();
  if (rest.at_end()) return nullptr;
  const SegmentDigest sample = SegmentDigest::load(rest);
  rest.expect(sample.row_count == row_count && lies_within(sample, digest), "a sample does not fit its segment");
  Part dictionary(rest.read_text(), *outline_);
  return expand_segment(sample, {}, dictionary.reader, rest, memory);
}

}  // namespace tiercel
