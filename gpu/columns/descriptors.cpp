#include "gpu/columns/descriptors.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "gpu/runtime/stream.h"

namespace tiercel::gpu {
namespace {

std::size_t bitmap_bytes(std::size_t tiles) { return tiles * kTileRows / 8; }

// A buffer that is planned, then filled on the host with the device's addresses in it, and then uploaded.
class Image {
 public:
  // Returns their offset.
  std::size_t reserve(std::size_t bytes) { return std::exchange(size_, size_ + (bytes + 15) / 16 * 16); }

  // It starts as zeros.
  void allocate(Device& device, BufferUse use) {
    host_ = device.host_memory().allocate_zeroed(size_);
    device_ = device.allocate(size_, use);
  }
  template <typename T>
  T* on_host(std::size_t offset) const {
    return reinterpret_cast<T*>(host_.data() + offset);
  }
  DeviceAddress on_device(std::size_t offset) const { return device_.address() + offset; }

  DeviceBuffer upload(Device& device) {
    Stream stream(device);
    stream.upload(device_.address(), host_.data(), size_);
    stream.wait();
    return std::move(device_);
  }

 private:
  std::size_t size_ = 0;
  Buffer host_;
  DeviceBuffer device_;
};

bool needs_code_map(const SegmentParts& parts, const Dictionary* dictionary) {
  return dictionary != nullptr && !parts.all_null && parts.dictionary_size != dictionary->size;
}

// Both dictionaries ascend, and the table's has every entry of the segment's.
void map_codes(const Dictionary& own, const Dictionary& table, std::int32_t* map) {
  const auto* first = table.values.values<StringRef>();
  const StringRef* found = first;
  for (std::size_t code = 0; code < own.size; ++code, ++found) {
    const StringRef& entry = own.values.values<StringRef>()[code];
    if (!(*found == entry)) found = std::lower_bound(found, first + table.size, entry);
    map[code] = static_cast<std::int32_t>(found - first);
  }
}

struct Constants {
  DeviceAddress zeros;
  DeviceAddress ones;
};

SegmentView view_of(const SegmentBatch::Member& segment, const Constants& constants, DeviceAddress code_map,
                    ColumnShape shape) {
  const SegmentParts& parts = segment.parts;
  const auto part_or = [&](std::uint64_t offset, DeviceAddress otherwise) {
    return offset != 0 ? segment.address + offset : otherwise;
  };
  return {.values = device_pointer<void>(part_or(parts.values, constants.zeros)),
          .tiles = device_pointer<TileBounds>(part_or(parts.tiles, constants.zeros)),
          .validity =
              device_pointer<std::uint32_t>(part_or(parts.validity, parts.all_null ? constants.zeros : constants.ones)),
          .code_map = device_pointer<std::int32_t>(code_map),
          .text = device_pointer<char>(part_or(parts.text, constants.zeros)),
          .text_offsets = device_pointer<void>(part_or(parts.text_offsets, constants.zeros)),
          .factor = parts.factor,
          .width_shift = parts.width_shift,
          .shape = shape};
}

// Enough to stand for whatever the segment lacks, in a kernel of any shape.
std::size_t zero_bytes_for(const SegmentParts& parts, std::size_t tiles) {
  const bool packs_nothing = (parts.shape & (kPackedWidths | kHasPlain)) == 0;
  return tiles * (packs_nothing ? kTileRows * sizeof(std::int64_t) : sizeof(TileBounds));
}

}  // namespace

ColumnShape shape_in_column(const SegmentParts& parts, const Dictionary* dictionary) {
  return parts.shape | (needs_code_map(parts, dictionary) ? kHasCodeMaps : 0);
}

DescriptorsPtr describe_row_groups(Device& device, std::span<const RowGroupRows> row_groups, BufferUse use) {
  const auto result = std::make_shared<Descriptors>();
  Image image;
  image.reserve(row_groups.size() * sizeof(RowGroupView));
  std::vector<std::size_t> bitmaps;
  std::size_t max_tiles = 0;
  for (const RowGroupRows& row_group : row_groups) {
    const std::size_t tiles = tiles_in(row_group.row_count);
    max_tiles = std::max(max_tiles, tiles);
    bitmaps.push_back(row_group.visible != nullptr ? image.reserve(bitmap_bytes(tiles)) : 0);
  }
  const std::size_t ones = image.reserve(bitmap_bytes(max_tiles));
  image.allocate(device, use);
  std::memset(image.on_host<void>(ones), 0xff, bitmap_bytes(max_tiles));

  for (std::size_t i = 0; i < row_groups.size(); ++i) {
    const std::size_t rows = row_groups[i].row_count;
    if (bitmaps[i] != 0) std::copy_n(row_groups[i].visible, mask_words(rows), image.on_host<std::uint64_t>(bitmaps[i]));
    result->row_groups.push_back({device_pointer<std::uint32_t>(image.on_device(bitmaps[i] != 0 ? bitmaps[i] : ones)),
                                  static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(row_groups[i].number)});
    result->row_count += rows;
  }
  std::ranges::copy(result->row_groups, image.on_host<RowGroupView>(0));
  result->tiles_per_row_group = static_cast<std::uint32_t>(max_tiles);
  result->views = image.upload(device);
  result->total_bytes = result->views.size();
  return result;
}

DescriptorsPtr describe_column(Device& device, std::span<const StoredSegmentPtr> stored,
                               std::span<const DeviceSegment> segments, const Dictionary* dictionary, BufferUse use,
                               const Workers& workers) {
  const auto result = std::make_shared<Descriptors>();
  Image image;
  image.reserve(segments.size() * sizeof(SegmentView));
  const std::size_t identity_size = dictionary != nullptr ? dictionary->size : 0;
  const std::size_t identity = image.reserve(identity_size * sizeof(std::int32_t));
  std::vector<std::size_t> code_maps(segments.size(), identity);
  std::vector<std::size_t> mapped;
  std::size_t max_tiles = 0;
  std::size_t zero_bytes = 0;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const SegmentParts& parts = segments[i].member().parts;
    max_tiles = std::max(max_tiles, tiles_in(parts.row_count));
    zero_bytes = std::max(zero_bytes, zero_bytes_for(parts, tiles_in(parts.row_count)));
    if (!needs_code_map(parts, dictionary)) continue;
    code_maps[i] = image.reserve(parts.dictionary_size * sizeof(std::int32_t));
    mapped.push_back(i);
  }
  const std::size_t zeros = image.reserve(zero_bytes);
  const std::size_t ones = image.reserve(bitmap_bytes(max_tiles));
  image.allocate(device, use);

  std::memset(image.on_host<void>(ones), 0xff, bitmap_bytes(max_tiles));
  std::iota(image.on_host<std::int32_t>(identity), image.on_host<std::int32_t>(identity) + identity_size, 0);
  workers.for_each(mapped.size(), [&](std::size_t task, std::size_t) {
    map_codes(*stored[mapped[task]]->dictionary(), *dictionary, image.on_host<std::int32_t>(code_maps[mapped[task]]));
  });
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const ColumnShape shape = shape_in_column(segments[i].member().parts, dictionary);
    image.on_host<SegmentView>(0)[i] = view_of(segments[i].member(), {image.on_device(zeros), image.on_device(ones)},
                                               image.on_device(code_maps[i]), shape);
    result->shape |= shape;
    if (!stored.empty()) result->total_bytes += stored[i]->size_bytes();
    if (i == 0 || segments[i].batch != segments[i - 1].batch) result->batches.push_back(segments[i].batch);
  }
  result->views = image.upload(device);
  result->total_bytes += result->views.size();
  return result;
}

TableSlice slice_of(const DescriptorsPtr& row_groups) {
  return {.row_groups = row_groups->views.address(),
          .row_group_count = row_groups->row_groups.size(),
          .host_row_groups = row_groups->row_groups.data(),
          .tiles_per_row_group = row_groups->tiles_per_row_group,
          .row_count = row_groups->row_count,
          .pins = {row_groups}};
}

void add_column(TableSlice& slice, const DescriptorsPtr& column) {
  slice.columns.push_back(column->views.address());
  slice.pins.push_back(column);
}

// A quarter of the room leaves some for the slice before, and for the cache.
std::uint64_t max_slice_bytes(const Device& device, const SliceRequest& request) {
  // That many take some ten milliseconds to upload, against which the launches cost nothing.
  constexpr std::uint64_t kMaxSliceBytes = std::uint64_t{512} << 20;
  const std::uint64_t available = device.available_bytes();
  return std::min(kMaxSliceBytes, (available - std::min(available, request.working_bytes)) / 4);
}

}  // namespace tiercel::gpu
