#include "gpu/columns/segment_expansion.h"

#include <cstring>

#include "gpu/columns/file_worker.h"
#include "storage/encodings/layouts.h"
#include "storage/extent_place.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tiercel::gpu {
namespace {

// XXH3 treats fewer bytes in other ways.
constexpr std::size_t kMinExtentBytes = 241;

ChecksumKeys checksum_keys() {
  constexpr std::size_t kLastStripeOffset = 121;
  constexpr std::size_t kMergeOffset = 11;
  ChecksumKeys keys{};
  XXH3_generateSecret_fromSeed(keys.words, 0);
  const auto* secret = reinterpret_cast<const std::byte*>(keys.words);
  std::memcpy(keys.last_stripe, secret + kLastStripeOffset, sizeof(keys.last_stripe));
  std::memcpy(keys.merge, secret + kMergeOffset, sizeof(keys.merge));
  return keys;
}

std::optional<ValuesHead> head_of(const StoredSegment& segment) {
  if (segment.encoding() == Encoding::kFrameOfReference) return ValuesHead::kSignedDivisor;
  if (segment.encoding() == Encoding::kScaledFloat) return ValuesHead::kUnsignedDivisor;
  if (segment.encoding() == Encoding::kDictionaryText) return ValuesHead::kNothing;
  const bool is_real = segment.lane() == Lane::kFloat32 || segment.lane() == Lane::kFloat64;
  return segment.encoding() == Encoding::kPlain && is_real ? std::optional(ValuesHead::kPlainBytes) : std::nullopt;
}

std::optional<ExtentPlace> place_to_expand(const StoredSegment& segment) {
  if (!head_of(segment) || segment.zone().null_count == segment.row_count()) return std::nullopt;
  std::optional<ExtentPlace> place = place_of_unread_values(segment);
  return place && place->range.size_bytes >= kMinExtentBytes ? place : std::nullopt;
}

struct Request {
  std::size_t position;  // Among those that were asked for.
  StoredSegmentPtr stored;
  ExtentPlace place;
  std::shared_ptr<const Dictionary> dictionary;
  SegmentTask task{};
};

// The checks of the CPU's reader that need the digest or the dictionary.
bool fits_digest(const Request& request) {
  const SegmentTask& task = request.task;
  switch (task.head) {
    case ValuesHead::kSignedDivisor:
      return task.divisor > 0 && IntegerRange{Int128{task.min} * task.divisor, Int128{task.max} * task.divisor} ==
                                     request.stored->zone().integers;
    case ValuesHead::kUnsignedDivisor:
      return ScaledFloatLayout{{.min = task.min, .max = task.max}, static_cast<double>(task.divisor)}.is_in_range();
    case ValuesHead::kNothing:
      return task.min == 0 && std::cmp_equal(task.max, request.dictionary->size - 1);
    default:
      return true;
  }
}

std::span<const StringRef> entries_of(const Dictionary& dictionary) {
  return {dictionary.values.values<StringRef>(), dictionary.size};
}

SegmentParts plan_parts(const Request& request, PartPlanner& planner) {
  const SegmentTask& task = request.task;
  SegmentParts parts = {.row_count = task.row_count};
  if (task.null_count != 0) planner.add_validity(parts);
  if (task.head == ValuesHead::kPlainBytes) {
    planner.add_plain(parts, task.width);
    return parts;
  }
  planner.add_packed(parts, task.width);
  parts.factor = task.divisor;
  parts.shape |= (task.divisor != 1 ? kHasFactors : 0) | (task.has_frames != 0 ? kHasFrames : 0);
  if (request.dictionary) {
    std::size_t text_bytes = 0;
    for (const StringRef& entry : entries_of(*request.dictionary)) text_bytes += entry.size();
    planner.add_text(parts, request.dictionary->size, text_bytes);
    parts.dictionary_size = static_cast<std::uint32_t>(request.dictionary->size);
  }
  return parts;
}

class Expander {
 public:
  explicit Expander(Device& device) : worker_(device) {}

  const FileTraffic& traffic() const { return worker_.traffic; }

  // Leaves in `requests` those that the batch has. Null if there are none.
  std::shared_ptr<const SegmentBatch> expand(const DeviceFile& file, std::vector<Request>& requests, BufferUse use) {
    const DeviceBuffer tiles = index(file, requests);
    std::erase_if(requests, [](const Request& request) {
      return request.task.verdict != Verdict::kSound || !fits_digest(request);
    });
    if (requests.empty()) return nullptr;

    const auto batch = std::make_shared<SegmentBatch>();
    PartPlanner planner;
    for (const Request& request : requests) {
      batch->members.push_back({request.stored->id(), request.stored, 0, plan_parts(request, planner)});
    }
    batch->memory = worker_.stream.device().allocate(planner.size_bytes(), use);
    std::vector<ExpansionTask> expansions;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      batch->members[i].address = batch->memory.address();
      fill(requests[i], batch->members[i], expansions);
    }
    return worker_.check_tiles<ExpandSegmentsArguments>("expand_segments", expansions) ? batch : nullptr;
  }

 private:
  // Gives each its task, as the kernel left it. Returns the memory of their tiles.
  DeviceBuffer index(const DeviceFile& file, std::span<Request> requests) {
    Stream& stream = worker_.stream;
    std::vector<FileRange> ranges;
    std::size_t tile_count = 0;
    for (Request& request : requests) {
      ranges.push_back(request.place.range);
      tile_count += tiles_in(request.stored->row_count());
      // Either reads the outline, so that damage there does not go unnoticed.
      if (request.stored->has_dictionary()) {
        request.dictionary = request.stored->dictionary();
      } else {
        request.stored->sketch();
      }
    }
    const std::vector<DeviceAddress> addresses = worker_.reader.read(file, ranges);
    DeviceBuffer tiles = stream.device().allocate(tile_count * sizeof(PackedTile));
    DeviceAddress next_tile = tiles.address();
    std::vector<SegmentTask> tasks;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const StoredSegment& stored = *requests[i].stored;
      tasks.push_back({.bytes = {device_pointer<unsigned char>(addresses[i]), ranges[i].size_bytes},
                       .checksum = requests[i].place.checksum,
                       .row_count = static_cast<std::uint32_t>(stored.row_count()),
                       .null_count = stored.zone().null_count,
                       .head = head_of(stored).value_or(ValuesHead::kNothing),
                       .width = static_cast<std::uint32_t>(lane_bytes(stored.lane())),
                       .tiles = device_pointer<PackedTile>(next_tile)});
      next_tile += tiles_in(stored.row_count()) * sizeof(PackedTile);
    }
    const DeviceBuffer uploaded = stream.allocate_copy(tasks.data(), tasks.size() * sizeof(SegmentTask));
    stream.launch(worker_.kernels->kernel("index_segments"),
                  {static_cast<std::uint32_t>(tasks.size()), FileWorker::kBlockThreads},
                  IndexSegmentsArguments{uploaded.as<SegmentTask>(), keys_});
    stream.download(tasks.data(), uploaded.address(), tasks.size() * sizeof(SegmentTask));
    stream.wait();
    for (std::size_t i = 0; i < requests.size(); ++i) requests[i].task = tasks[i];
    return tiles;
  }

  // Copies what needs no kernel.
  void fill(const Request& request, const SegmentBatch::Member& member, std::vector<ExpansionTask>& expansions) {
    const SegmentTask& task = request.task;
    const SegmentParts& parts = member.parts;
    const auto source = reinterpret_cast<DeviceAddress>(task.bytes.start);
    if (parts.validity != 0) {
      worker_.stream.copy(member.address + parts.validity, source + task.validity_offset, (task.row_count + 7) / 8);
    }
    if (request.dictionary) upload_dictionary(*request.dictionary, member);
    if (task.head == ValuesHead::kPlainBytes) {
      return worker_.stream.copy(member.address + parts.values, source + task.plain_offset,
                                 std::size_t{task.row_count} * task.width);
    }
    const ZoneMap& zone = request.stored->zone();
    expansions.push_back({.bytes = task.bytes,
                          .tiles = task.tiles,
                          .bounds = device_pointer<TileBounds>(member.address + parts.tiles),
                          .values = device_pointer<void>(member.address + parts.values),
                          .row_count = task.row_count,
                          .width = task.width,
                          .direction = (zone.ascending ? 1 : 0) - (zone.descending ? 1 : 0),
                          .is_strict = zone.strictly_ascending || zone.strictly_descending ? 1U : 0U});
  }

  void upload_dictionary(const Dictionary& dictionary, const SegmentBatch::Member& member) {
    std::string text;
    std::vector<std::uint32_t> offsets = {0};
    for (const StringRef& entry : entries_of(dictionary)) {
      offsets.push_back(static_cast<std::uint32_t>(text.append(entry.view()).size()));
    }
    worker_.stream.upload(member.address + member.parts.text, text.data(), text.size());
    worker_.stream.upload(member.address + member.parts.text_offsets, offsets.data(),
                          offsets.size() * sizeof(std::uint32_t));
  }

  FileWorker worker_;
  ChecksumKeys keys_ = checksum_keys();
};

// The path may lead to another file by now, or to none. The checksums tell, and the CPU still has the right one open.
void unless_unreadable(FunctionRef<void()> read) {
  try {
    read();
  } catch (const DeviceError& error) {
    if (error.failure() != DeviceFailure::kOutOfMemory) throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kIo) throw;
  }
}

}  // namespace

bool may_expand(const StoredSegment& segment) { return place_to_expand(segment).has_value(); }

ColumnShape widest_shape(const StoredSegment& segment) {
  return (segment.encoding() == Encoding::kPlain ? kHasPlain : kPackedWidths | kHasFrames) |
         (segment.has_dictionary() ? kHasCodeMaps : kHasFactors) | (segment.zone().null_count != 0 ? kHasNulls : 0);
}

std::vector<DeviceSegment> expand_segments(Device& device, std::span<const StoredSegmentPtr> segments, BufferUse use,
                                           const Workers& workers, FileTraffic& traffic) {
  std::vector<DeviceSegment> expanded(segments.size());
  std::vector<Request> requests;
  std::vector<StoredSegmentPtr> wanted;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (auto place = place_to_expand(*segments[i])) requests.push_back({i, wanted.emplace_back(segments[i]), *place});
  }
  std::optional<DeviceFile> file;
  if (!requests.empty()) unless_unreadable([&] { file.emplace(device, open_file(requests[0].place.path)); });
  if (!file) return expanded;

  const std::vector<std::size_t> starts = cut_into_batches(wanted, choose_batch_bytes(device, wanted, workers.count()));
  std::vector<std::optional<Expander>> expanders(workers.count());
  workers.for_each(starts.size() - 1, [&](std::size_t task, std::size_t worker) {
    if (!expanders[worker]) expanders[worker].emplace(device);
    std::vector<Request> own(requests.data() + starts[task], requests.data() + starts[task + 1]);
    unless_unreadable([&] {
      const auto batch = expanders[worker]->expand(*file, own, use);
      for (std::size_t i = 0; batch && i < own.size(); ++i) expanded[own[i].position] = {batch, i};
    });
  });
  for (const std::optional<Expander>& expander : expanders) {
    if (expander) traffic.add(expander->traffic());
  }
  return expanded;
}

}  // namespace tiercel::gpu
