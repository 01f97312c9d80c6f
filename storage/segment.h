// One column of one row group.
//
// A segment is one run of immutable bytes with no pointers: a SegmentHeader, then sections that are found by their
// offsets. Each section starts on a 64-byte boundary, and 64 bytes past its end are readable. The class of its encoding
// is only a view of those bytes, so threads share it without locks.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "storage/distinct_sketch.h"
#include "types/table_source.h"

namespace tiercel {

class DiskWriter;

// The unit of the finer bounds within a segment.
inline constexpr std::size_t kBlockRows = 2048;

enum class Encoding : std::uint8_t { kAllNull, kFrameOfReference, kScaledFloat, kPlain, kDictionaryText, kPlainText };

struct Section {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

// All but the count are of the values that are not NULL.
struct ZoneMap {
  IntegerRange integers = {1, 0};
  FloatRange floats = {0, 0};  // The upper end is NaN if any value is.
  Section min_text;            // Both are cut to kTextBoundBytes.
  Section max_text;
  std::uint32_t max_string_bytes = 0;
  std::uint32_t null_count = 0;
  // Recorded for integers and text. None holds where there is a NULL, and a constant segment only ascends.
  bool ascending = false;
  bool strictly_ascending = false;
  bool descending = false;
  bool strictly_descending = false;
};

struct SegmentHeader {
  ZoneMap zone;
  std::uint32_t row_count = 0;
  Encoding encoding = Encoding::kAllNull;
  Lane lane = Lane::kInt8;  // One that holds the decoded values.
  Section validity;         // Empty if no row is NULL.
  Section sketch;
  Section layout;  // The encoding's own header.
};

// Rows [first, first + count) of a segment. They start at a block.
struct RowSpan {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Whether a filter on text is in terms of the codes of a dictionary.
inline bool tests_codes(const ColumnFilter& filter) {
  return std::holds_alternative<IntegerRange>(filter) || std::holds_alternative<KeyBitmap>(filter);
}

// Where a `layout` has a dictionary, it holds every value of the segment, and both vectors and integer filters are in
// terms of its codes.
class Segment {
 public:
  Segment(const Segment&) = delete;
  virtual ~Segment() = default;

  std::span<const std::byte> bytes() const { return {bytes_.data(), bytes_.size()}; }
  const SegmentHeader& header() const { return *bytes_.as<SegmentHeader>(); }
  const ZoneMap& zone() const { return header().zone; }
  std::size_t row_count() const { return header().row_count; }
  const DistinctSketch& sketch() const { return *section<DistinctSketch>(header().sketch); }
  std::string_view min_text() const { return {section<char>(zone().min_text), zone().min_text.bytes}; }
  std::string_view max_text() const { return {section<char>(zone().max_text), zone().max_text.bytes}; }
  // The sorted distinct values, if the encoding keeps them.
  virtual const Dictionary* dictionary() const { return nullptr; }

  // Gives the blocks from `first_row` on their own least and greatest values, if the encoding can. Sets nothing else.
  virtual bool bound_blocks(std::size_t /*first_row*/, std::span<ZoneBounds> /*blocks*/) const { return false; }

  // Clears the bits of rows that fail. Bit 0 stands for the first row of the span.
  void filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
              Arena& arena) const;
  // The selection counts from `first_row`, which starts a block. Text is stable only if the layout has a dictionary.
  Vector read(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout, Arena& arena) const;

  // The encoding's share of compress_segment().
  virtual void compress_values(DiskWriter& dictionary, DiskWriter& values) const = 0;

 protected:
  explicit Segment(Buffer bytes) : bytes_(std::move(bytes)) {}

  template <typename T>
  const T* section(Section where) const {
    return reinterpret_cast<const T*>(bytes_.data() + where.offset);
  }

  // What an encoding supplies. These need not know of NULL: such a row holds some value that can be read.
  virtual void filter_values(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                             Arena& arena) const = 0;
  virtual Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout,
                             Arena& arena) const = 0;

  // For a filter that an encoding has no better way to test.
  void decode_and_filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                         Arena& arena) const;

 private:
  const std::uint64_t* validity_from(std::size_t first_row) const;

  Buffer bytes_;
};

using SegmentPtr = std::shared_ptr<const Segment>;

}  // namespace tiercel
