// Strings end to end, with their offsets: the part that the text encodings share.
#pragma once

#include "storage/record.h"
#include "storage/segment_writer.h"
#include "types/text_search.h"

namespace tiercel {

struct TextLayout {
  Section offsets;  // Of 32 bits where the bytes allow, and otherwise of 64. Padded as PackedText says.
  Section bytes;

  bool has_wide_offsets() const { return bytes.bytes > kMaxStringBytes; }
};

// Also records the length of the longest in the zone map. The strings last until the writer's finish().
TextLayout store_text(const StringRef* strings, std::size_t count, SegmentWriter& writer);
// Reads what StoredText::compress() wrote. The last of it is read in the writer's finish().
TextLayout expand_text(RecordReader& reader, std::size_t count, SegmentWriter& writer);

class StoredText {
 public:
  StoredText(const std::byte* segment, const TextLayout& layout)
      : bytes_(reinterpret_cast<const char*>(segment + layout.bytes.offset)),
        offsets_(segment + layout.offsets.offset),
        wide_(layout.has_wide_offsets()) {}

  std::string_view operator[](std::size_t index) const {
    const std::size_t begin = offset(index);
    return {bytes_ + begin, offset(index + 1) - begin};
  }
  StringRef reference(std::size_t index) const {
    const std::string_view text = (*this)[index];
    return StringRef::from_padded(text.data(), text.size());
  }
  // Nothing if the offsets are wide.
  std::optional<PackedText> packed_from(std::size_t index) const {
    if (wide_) return std::nullopt;
    return PackedText{bytes_, static_cast<const std::int32_t*>(offsets_) + index};
  }

  void compress(std::size_t count, DiskWriter& writer) const;

 private:
  std::size_t offset(std::size_t index) const {
    return wide_ ? static_cast<const std::uint64_t*>(offsets_)[index]
                 : static_cast<const std::uint32_t*>(offsets_)[index];
  }

  const char* bytes_;
  const void* offsets_;
  bool wide_;
};

}  // namespace tiercel
