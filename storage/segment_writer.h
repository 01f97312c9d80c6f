// Lays out the bytes of a new segment.
#pragma once

#include <functional>
#include <vector>

#include "storage/segment.h"

namespace tiercel {

class SegmentWriter {
 public:
  // `scratch` holds whatever the encodings need until finish(). `validity` may be null.
  SegmentWriter(std::size_t row_count, const std::uint64_t* validity, Arena& scratch);

  std::size_t row_count() const { return header_.row_count; }
  ZoneMap& zone() { return header_.zone; }
  DistinctSketch& sketch() { return sketch_; }
  Arena& scratch() { return scratch_; }

  // The values are copied in finish().
  template <typename T>
  Section add(const T* values, std::size_t count) {
    return add_bytes(values, count * sizeof(T));
  }
  // A section that is made in place: finish() calls the functions, in the order in which they were added. Each may
  // write up to the next multiple of kSimdPadding.
  Section add_filled(std::size_t bytes, std::function<void(std::byte*)> fill);
  void set_text_bounds(std::string_view min, std::string_view max);

  // `layout` is the encoding's own header.
  template <typename Layout>
  Buffer finish(Encoding encoding, Lane lane, const Layout& layout) {
    header_.layout = add(&layout, 1);
    return finish(encoding, lane);
  }
  Buffer finish(Encoding encoding, Lane lane);

 private:
  struct Piece {
    std::function<void(std::byte*)> fill;
    Section section;
  };

  Section add_bytes(const void* data, std::size_t bytes);

  Arena& scratch_;
  SegmentHeader header_;
  DistinctSketch sketch_;
  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

}  // namespace tiercel
