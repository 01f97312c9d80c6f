#include "formats/arrow/ipc/ipc_batch.h"

#include <algorithm>
#include <limits>

#include "formats/arrow/arrow_column.h"
#include "formats/arrow/ipc/ipc_compression.h"

namespace tiercel::ipc {
namespace {

constexpr std::string_view kWrongShape = "a record batch does not match the schema";
constexpr std::string_view kOutsideBuffer = "a string lies outside its buffer";
// Some rows' strings are scattered if reading them takes this many times their size, and this much more.
constexpr std::uint64_t kScatteredRatio = 4;
constexpr std::uint64_t kScatteredBytes = 1 << 20;

std::size_t checked_length(std::int64_t length) {
  require(length >= 0 && length <= kMaxArrowRows, "a number of rows is out of range");
  return static_cast<std::size_t>(length);
}

std::optional<wire::Codec> codec_of(const wire::Compression* compression) {
  if (compression == nullptr) return std::nullopt;
  const wire::Codec codec = compression->codec();
  if ((codec != wire::Codec::Lz4Frame && codec != wire::Codec::Zstd) || compression->method() != 0) {
    throw Error(ErrorCode::kUnsupported, "compression codec {} with method {} is not supported",
                static_cast<int>(codec), compression->method());
  }
  return codec;
}

// A view of a long string is its size, its first bytes, its buffer and its offset there.
void for_each_long_view(const ArrowArray& array, const void* validity, std::int32_t* views, const auto& visit) {
  for (std::size_t row = 0; row < static_cast<std::size_t>(array.length); ++row, views += 4) {
    const bool is_valid = validity == nullptr || test_bit(static_cast<const std::uint64_t*>(validity), row);
    if (is_valid && views[0] > std::int32_t{StringRef::kInlineBytes}) {
      visit(views[0], static_cast<std::uint32_t>(views[2]), views[3]);
    }
  }
}

}  // namespace

StoredBatch::StoredBatch(const Message& message, const wire::RecordBatch* batch, std::span<const ArrayShape> shapes) {
  require(batch != nullptr, "a record batch is missing");
  row_count = checked_length(batch->length());
  codec = codec_of(batch->compression());
  for (const wire::Extent& extent : elements_of<wire::Extent>(batch->buffers())) {
    const auto offset = static_cast<std::uint64_t>(extent.offset());
    const auto size = static_cast<std::uint64_t>(extent.length());
    require(offset <= message.body.size_bytes && size <= message.body.size_bytes - offset,
            "a buffer lies outside its record batch");
    buffers.push_back({message.body.offset + offset, size});
  }
  const auto nodes = elements_of<wire::Node>(batch->nodes());
  const auto text_counts = elements_of<std::uint64_t>(batch->variadic_buffer_counts());
  require(nodes.size() == shapes.size(), kWrongShape);
  auto text_count = text_counts.begin();
  std::span<const FileRange> rest = buffers;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    std::size_t count = shapes[i].buffer_count;
    if (shapes[i].is_union && message.metadata->version() < wire::Version::V5) ++count;
    if (shapes[i].has_views) {
      require(text_count != text_counts.end() && *text_count <= rest.size(), kWrongShape);
      count += *text_count++;
    }
    require(count <= rest.size(), kWrongShape);
    arrays.push_back({checked_length(nodes[i].length()), nodes[i].null_count() != 0, rest.first(count)});
    rest = rest.subspan(count);
  }
  require(rest.empty(), kWrongShape);
}

ArrowArray borrowed_array(std::size_t length) {
  return {.length = static_cast<std::int64_t>(length), .release = [](ArrowArray*) {}};
}

bool LoadedArray::load(const ArrowFormat& format, const StoredArray& stored, std::size_t first, std::size_t count) {
  const bool is_whole = count == stored.length;
  TIERCEL_CHECK(first % 8 == 0 && first + count <= stored.length && (is_whole || !codec_));
  array_ = borrowed_array(count);
  if (format.layout == ArrowLayout::kNull || count == 0) return true;
  array_.null_count = stored.has_nulls ? -1 : 0;
  buffers_ = {stored.has_nulls ? fetch(stored.buffers[0], first / 8, (count + 7) / 8) : nullptr};
  const std::size_t skipped = format.values_bytes(first) - format.values_bytes(0);
  std::byte* values = fetch(stored.buffers[1], skipped, format.values_bytes(count));
  buffers_.push_back(values);
  if (format.layout == ArrowLayout::kViews) {
    if (!load_viewed_text(reinterpret_cast<std::int32_t*>(values), stored.buffers.subspan(2), is_whole)) return false;
  } else if (format.layout == ArrowLayout::kOffsets && format.width == 4) {
    load_text(reinterpret_cast<std::int32_t*>(values), stored.buffers[2]);
  } else if (format.layout == ArrowLayout::kOffsets) {
    load_text(reinterpret_cast<std::int64_t*>(values), stored.buffers[2]);
  }
  array_.n_buffers = std::ssize(buffers_);
  array_.buffers = buffers_.data();
  return true;
}

// Bytes [begin, begin + size) of what the buffer holds once it is decompressed.
std::byte* LoadedArray::fetch(FileRange buffer, std::uint64_t begin, std::uint64_t size) {
  const auto require_within = [&](std::uint64_t total) {
    require(begin <= total && size <= total - begin, "a buffer is too small for its rows");
  };
  if (codec_ && size != 0) {
    std::int64_t plain_size = 0;
    require(buffer.size_bytes >= sizeof(plain_size), "a compressed buffer has no size");
    Buffer stored = memory_.allocate(buffer.size_bytes - sizeof(plain_size));
    const std::size_t stored_size = buffer.size_bytes - sizeof(plain_size);
    const ReadRequest requests[] = {{buffer.offset, std::as_writable_bytes(std::span(&plain_size, 1))},
                                    {buffer.offset + sizeof(plain_size), {stored.data(), stored_size}}};
    file_.read_ranges(requests);
    const bool is_plain = plain_size == kNotCompressed;
    const auto total = is_plain ? stored_size : static_cast<std::uint64_t>(plain_size);
    require_within(total);
    owned_.push_back(is_plain ? std::move(stored)
                              : decompress(*codec_, {stored.as<char>(), stored_size}, total, memory_));
    return owned_.back().data() + begin;
  }
  if (size != 0) require_within(buffer.size_bytes);
  std::byte* bytes = owned_.emplace_back(memory_.allocate(size)).data();
  if (size != 0) file_.read(buffer.offset + begin, {bytes, size});
  return bytes;
}

// Only the rows' own text is read, so their offsets are made to count from its start.
template <typename Offset>
void LoadedArray::load_text(Offset* offsets, FileRange text) {
  const Offset begin = offsets[0];
  const Offset end = offsets[array_.length];
  require(begin >= 0 && end >= begin, kOutsideBuffer);
  buffers_.push_back(fetch(text, static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(end - begin)));
  if (begin == 0) return;
  for (Offset& offset : std::span(offsets, static_cast<std::size_t>(array_.length) + 1)) offset -= begin;
}

// The same for views, with a range of each of several buffers.
bool LoadedArray::load_viewed_text(std::int32_t* views, std::span<const FileRange> texts, bool is_whole) {
  struct Used {
    std::int64_t begin = std::numeric_limits<std::int32_t>::max();
    std::int64_t end = 0;
  };
  std::vector<Used> used(texts.size());
  std::uint64_t string_bytes = 0;
  for_each_long_view(array_, buffers_[0], views, [&](std::int64_t size, std::size_t text, std::int64_t offset) {
    require(text < used.size() && offset >= 0, kOutsideBuffer);
    used[text] = {std::min(used[text].begin, offset), std::max(used[text].end, offset + size)};
    string_bytes += static_cast<std::uint64_t>(size);
  });
  std::uint64_t read_bytes = 0;
  for (const Used& range : used) {
    read_bytes +=
        static_cast<std::uint64_t>(text_sizes_.emplace_back(std::max<std::int64_t>(range.end - range.begin, 0)));
  }
  if (!is_whole && read_bytes > string_bytes * kScatteredRatio + kScatteredBytes) return false;
  for (std::size_t i = 0; i < used.size(); ++i) {
    const auto size = static_cast<std::uint64_t>(text_sizes_[i]);
    buffers_.push_back(size == 0 ? nullptr : fetch(texts[i], static_cast<std::uint64_t>(used[i].begin), size));
  }
  buffers_.push_back(text_sizes_.data());
  for_each_long_view(array_, buffers_[0], views, [&](std::int64_t, std::size_t text, std::int32_t& offset) {
    offset -= static_cast<std::int32_t>(used[text].begin);
  });
  return true;
}

}  // namespace tiercel::ipc
