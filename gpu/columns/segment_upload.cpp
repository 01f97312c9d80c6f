#include "gpu/columns/segment_upload.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/scheduler.h"
#include "gpu/runtime/stream.h"
#include "storage/encodings/layouts.h"

namespace tiercel::gpu {
namespace {

static_assert(kTileRows == kBlockRows && sizeof(TileBounds) == sizeof(PackedBlock) &&
              offsetof(TileBounds, frame) == offsetof(PackedBlock, frame));

constexpr std::size_t kSegmentAlignment = 128;
constexpr std::size_t kMinBatchBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxBatchBytes = std::size_t{4} << 20;

std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

template <typename T>
const T* section_of(const Segment& segment, Section section) {
  return reinterpret_cast<const T*>(segment.bytes().data() + section.offset);
}

void add_values(SegmentParts& parts, const Segment& segment, Section values, Lane lane) {
  parts.values = values.offset;
  parts.readable_bytes = std::max<std::uint64_t>(
      parts.readable_bytes, values.offset + round_up(segment.row_count(), kTileRows) * lane_bytes(lane));
}

void add_packed(SegmentParts& parts, const Segment& segment, const PackedLayout& packed, std::int64_t factor) {
  parts.tiles = packed.blocks.offset;
  parts.factor = factor;
  if (factor != 1) parts.shape |= kHasFactors;
  if (!packed.one_frame || section_of<PackedBlock>(segment, packed.blocks)->frame != 0) parts.shape |= kHasFrames;
  if (packed.stored.bytes == 0) return;
  add_values(parts, segment, packed.stored, packed.lane);
  parts.width_shift = static_cast<std::uint32_t>(std::countr_zero(lane_bytes(packed.lane)));
  parts.shape |= kPacked1 << parts.width_shift;
}

void add_text(SegmentParts& parts, const TextLayout& text) {
  parts.text = text.bytes.offset;
  parts.text_offsets = text.offsets.offset;
  if (text.has_wide_offsets()) parts.shape |= kHasWideOffsets;
}

// One worker's way to the device. It waits for each transfer, while the other workers fill their own buffers.
class Uploader {
 public:
  Uploader(Device& device, std::size_t staging_bytes)
      : staging_(device.allocate_pinned(staging_bytes)), stream_(device) {}

  std::shared_ptr<const SegmentBatch> upload(std::span<const StoredSegmentPtr> segments, BufferUse use) {
    const auto batch = std::make_shared<SegmentBatch>();
    std::vector<SegmentPtr> pinned;
    std::size_t next_offset = 0;
    std::size_t size = 0;
    for (const StoredSegmentPtr& stored : segments) {
      const Segment& segment = *pinned.emplace_back(stored->pin());
      batch->members.push_back({stored->id(), stored, next_offset, find_parts(segment)});
      size = std::max<std::size_t>(size, next_offset + batch->members.back().parts.readable_bytes);
      next_offset += round_up(segment.bytes().size(), kSegmentAlignment);
    }
    batch->memory = stream_.device().allocate(size, use);
    target_ = batch->memory.address();
    for (std::size_t i = 0; i < pinned.size(); ++i) {
      batch->members[i].address += batch->memory.address();
      append(batch->members[i].address, pinned[i]->bytes());
    }
    flush();
    return batch;
  }

 private:
  void append(DeviceAddress address, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      if (address - target_ >= staging_.size()) {
        flush();
        target_ = address;
      }
      const std::size_t count = std::min<std::size_t>(bytes.size(), staging_.size() - (address - target_));
      std::memcpy(staging_.data() + (address - target_), bytes.data(), count);
      address += count;
      staged_bytes_ = address - target_;
      bytes = bytes.subspan(count);
    }
  }

  void flush() {
    stream_.upload_pinned(target_, staging_.data(), std::exchange(staged_bytes_, 0));
    stream_.wait();
  }

  PinnedBuffer staging_;
  Stream stream_;
  DeviceAddress target_ = 0;  // Of the first staged byte.
  std::size_t staged_bytes_ = 0;
};

}  // namespace

// Each worker pins a batch, and stages as much again.
std::size_t choose_batch_bytes(Device& device, std::span<const StoredSegmentPtr> segments, std::size_t worker_count) {
  std::size_t total_bytes = 0;
  for (const StoredSegmentPtr& segment : segments) total_bytes += round_up(segment->size_bytes(), kSegmentAlignment);
  const std::size_t bytes =
      std::min({std::bit_ceil(total_bytes), device.host_memory().available_bytes() / (8 * worker_count),
                device.limit_bytes() / 64});
  return std::bit_floor(std::clamp(bytes, kMinBatchBytes, kMaxBatchBytes));
}

std::vector<std::size_t> cut_into_batches(std::span<const StoredSegmentPtr> segments, std::size_t batch_bytes) {
  std::vector<std::size_t> starts;
  std::size_t filled_bytes = 0;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const std::size_t bytes = round_up(segments[i]->size_bytes(), kSegmentAlignment);
    if (i == 0 || filled_bytes + bytes > batch_bytes) {
      starts.push_back(i);
      filled_bytes = 0;
    }
    filled_bytes += bytes;
  }
  starts.push_back(segments.size());
  return starts;
}

SegmentParts find_parts(const Segment& segment) {
  const SegmentHeader& header = segment.header();
  SegmentParts parts = {.row_count = header.row_count, .readable_bytes = segment.bytes().size() + kSimdPadding};
  if (header.zone.null_count != 0) parts.shape |= kHasNulls;
  if (header.validity.bytes != 0) {
    parts.validity = header.validity.offset;
    parts.readable_bytes += kTileRows / 8;
  }
  switch (header.encoding) {
    case Encoding::kAllNull:
      parts.all_null = true;
      break;
    case Encoding::kFrameOfReference: {
      const auto* layout = section_of<FrameOfReferenceLayout>(segment, header.layout);
      add_packed(parts, segment, layout->quotients, layout->divisor);
      break;
    }
    case Encoding::kScaledFloat: {
      const auto* layout = section_of<ScaledFloatLayout>(segment, header.layout);
      add_packed(parts, segment, layout->units, static_cast<std::int64_t>(layout->divisor));
      break;
    }
    case Encoding::kPlain:
      add_values(parts, segment, *section_of<Section>(segment, header.layout), header.lane);
      parts.shape |= kHasPlain;
      break;
    case Encoding::kDictionaryText: {
      const auto* layout = section_of<DictionaryTextLayout>(segment, header.layout);
      add_packed(parts, segment, layout->codes, 1);
      add_text(parts, layout->entries);
      parts.dictionary_size = static_cast<std::uint32_t>(layout->codes.max + 1);
      break;
    }
    case Encoding::kPlainText:
      add_text(parts, *section_of<TextLayout>(segment, header.layout));
      parts.shape |= kHasPlain;
      break;
  }
  return parts;
}

std::size_t Workers::count() const { return scheduler != nullptr ? scheduler->thread_count() : 1; }

void Workers::for_each(std::size_t task_count, FunctionRef<void(std::size_t, std::size_t)> run) const {
  const auto checked = [&](std::size_t task, std::size_t worker) {
    check_interrupt();
    run(task, worker);
  };
  if (scheduler != nullptr && task_count != 0) return scheduler->parallel_for(task_count, checked);
  for (std::size_t task = 0; task < task_count; ++task) checked(task, 0);
}

std::vector<DeviceSegment> upload_segments(Device& device, std::span<const StoredSegmentPtr> segments, BufferUse use,
                                           const Workers& workers) {
  const std::size_t batch_bytes = choose_batch_bytes(device, segments, workers.count());
  const std::vector<std::size_t> starts = cut_into_batches(segments, batch_bytes);
  std::vector<DeviceSegment> uploaded(segments.size());
  std::vector<std::optional<Uploader>> uploaders(workers.count());
  workers.for_each(starts.size() - 1, [&](std::size_t task, std::size_t worker) {
    if (!uploaders[worker]) uploaders[worker].emplace(device, batch_bytes);
    const auto batch = uploaders[worker]->upload(segments.subspan(starts[task], starts[task + 1] - starts[task]), use);
    for (std::size_t i = 0; i < batch->members.size(); ++i) uploaded[starts[task] + i] = {batch, i};
  });
  return uploaded;
}

}  // namespace tiercel::gpu
