#include "storage/stored_text.h"

#include <algorithm>

namespace tiercel {
namespace {

template <typename Offset>
Section store_offsets(const StringRef* strings, std::size_t count, SegmentWriter& writer) {
  const std::size_t padded_count = count + 1 + kSimdPadding / sizeof(Offset);
  auto* offsets = writer.scratch().allocate<Offset>(padded_count);
  Offset end = 0;
  for (std::size_t i = 0; i < count; ++i) offsets[i] = std::exchange(end, end + static_cast<Offset>(strings[i].size()));
  std::fill(offsets + count, offsets + padded_count, end);
  return writer.add(offsets, padded_count);
}

}  // namespace

TextLayout store_text(const StringRef* strings, std::size_t count, SegmentWriter& writer) {
  std::size_t total_bytes = 0;
  std::size_t max_bytes = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total_bytes += strings[i].size();
    max_bytes = std::max(max_bytes, strings[i].size());
  }
  writer.zone().max_string_bytes = static_cast<std::uint32_t>(max_bytes);
  char* bytes = writer.scratch().allocate<char>(total_bytes);
  TextLayout layout = {.bytes = writer.add(bytes, total_bytes)};
  for (std::size_t i = 0; i < count; bytes += strings[i++].size()) {
    std::memcpy(bytes, strings[i].data(), strings[i].size());
  }
  layout.offsets = layout.has_wide_offsets() ? store_offsets<std::uint64_t>(strings, count, writer)
                                             : store_offsets<std::uint32_t>(strings, count, writer);
  return layout;
}

}  // namespace tiercel
