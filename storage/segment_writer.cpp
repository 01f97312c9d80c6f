#include "storage/segment_writer.h"

#include <algorithm>

#include "types/zone_map.h"

namespace tiercel {

SegmentWriter::SegmentWriter(std::size_t row_count, const std::uint64_t* validity, Arena& scratch) : scratch_(scratch) {
  add(&header_, 1);
  header_.row_count = static_cast<std::uint32_t>(row_count);
  if (validity != nullptr)
    zone().null_count = static_cast<std::uint32_t>(row_count - count_set_bits(validity, row_count));
  if (zone().null_count != 0) header_.validity = add(validity, mask_words(row_count));
}

void SegmentWriter::set_text_bounds(std::string_view min, std::string_view max) {
  zone().min_text = add(min.data(), std::min(min.size(), kTextBoundBytes));
  zone().max_text = add(max.data(), std::min(max.size(), kTextBoundBytes));
}

Buffer SegmentWriter::finish(Encoding encoding, Lane lane) {
  header_.encoding = encoding;
  header_.lane = lane;
  header_.sketch = add(&sketch_, 1);  // It comes last, which also pads the section before it.
  if (zone().null_count != 0) {
    zone().ascending = zone().strictly_ascending = zone().descending = zone().strictly_descending = false;
  }
  Buffer bytes = scratch_.pool().allocate(size_);
  std::size_t end = 0;
  for (const auto& [fill, section] : pieces_) {
    std::memset(bytes.data() + end, 0, section.offset - end);
    fill(bytes.data() + section.offset);
    end = section.offset + section.bytes;
  }
  return bytes;
}

Section SegmentWriter::add_bytes(const void* data, std::size_t bytes) {
  return add_filled(bytes, [=](std::byte* out) { std::copy_n(static_cast<const std::byte*>(data), bytes, out); });
}

Section SegmentWriter::add_filled(std::size_t bytes, std::function<void(std::byte*)> fill) {
  const Section section = {(size_ + kSimdPadding - 1) & ~(kSimdPadding - 1), bytes};
  pieces_.push_back({std::move(fill), section});
  size_ = section.offset + bytes;
  return section;
}

}  // namespace tiercel
