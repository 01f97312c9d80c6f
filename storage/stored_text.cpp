#include "storage/stored_text.h"

#include <algorithm>

#include "storage/disk/bit_packing_kernels.h"
#include "storage/disk/byte_codec.h"
#include "storage/disk/integer_codec.h"

namespace tiercel {
namespace {

// fill(offsets) writes the count + 1 that matter.
template <typename Offset, typename Fill>
Section add_offsets(std::size_t count, SegmentWriter& writer, const Fill& fill) {
  const std::size_t padded_count = count + 1 + kSimdPadding / sizeof(Offset);
  return writer.add_filled(padded_count * sizeof(Offset), [=](std::byte* out) {
    auto* offsets = reinterpret_cast<Offset*>(out);
    fill(offsets);
    std::fill(offsets + count + 1, offsets + padded_count, offsets[count]);
  });
}

template <typename Fill>
TextLayout with_offsets(Section bytes, std::size_t count, SegmentWriter& writer, const Fill& fill) {
  TextLayout layout = {.bytes = bytes};
  layout.offsets = layout.has_wide_offsets() ? add_offsets<std::int64_t>(count, writer, fill)
                                             : add_offsets<std::int32_t>(count, writer, fill);
  return layout;
}

void copy_strings(std::span<const StringRef> strings, std::byte* out) {
  for (const StringRef& text : strings) {
    std::memcpy(out, text.data(), text.size());
    out += text.size();
  }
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
  const Section bytes = writer.add_filled(total_bytes, [=](std::byte* out) { copy_strings({strings, count}, out); });
  return with_offsets(bytes, count, writer, [=]<typename Offset>(Offset* offsets) {
    Offset end = offsets[0] = 0;
    for (std::size_t i = 0; i < count; ++i) offsets[i + 1] = end += static_cast<Offset>(strings[i].size());
  });
}

TextLayout expand_text(RecordReader& reader, std::size_t count, SegmentWriter& writer) {
  const std::uint32_t max_bytes = writer.zone().max_string_bytes;
  const std::size_t total_bytes =
      reader.read_unsigned(std::min(count * max_bytes, reader.remaining_bytes() * kMaxByteExpansion));
  const Section bytes =
      writer.add_filled(total_bytes, [=, &reader](std::byte* out) { expand_bytes(reader, {out, total_bytes}); });
  return with_offsets(bytes, count, writer, [=, &reader]<typename Offset>(Offset* offsets) {
    expand_integers(reader, lane_of<Offset>(), count + 1, offsets);
    const IntegerSpread spread = measure_spread(flat_vector(offsets), count + 1);
    reader.expect(offsets[0] == 0 && spread.min == 0 && std::cmp_equal(spread.max, total_bytes) &&
                      spread.min_step >= 0 && spread.max_step <= max_bytes,
                  "the offsets of text are out of place");
  });
}

void StoredText::compress(std::size_t count, DiskWriter& writer) const {
  writer.write_unsigned(offset(count));
  compress_text({bytes_, offset(count)}, writer);
  compress_integers({.data = offsets_, .lane = wide_ ? Lane::kInt64 : Lane::kInt32}, count + 1, writer);
}

}  // namespace tiercel
