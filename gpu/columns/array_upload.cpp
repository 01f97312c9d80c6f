#include "gpu/columns/array_upload.h"

#include "storage/segment_encoder.h"

namespace tiercel::gpu {
namespace {

struct Array {
  std::size_t position;  // Among the morsel's columns.
  StoredRows rows;       // Its text is only that of the rows.
  std::int64_t first_offset = 0;
};

std::int64_t read_offset(const File& file, std::uint64_t place, std::size_t width) {
  std::int64_t offset = 0;
  file.read(place, std::as_writable_bytes(std::span(&offset, 1)).first(width));
  return width == sizeof(std::int32_t) ? static_cast<std::int32_t>(offset) : offset;
}

// The first and the last offset say which text to read. Returns false unless they make sense.
bool narrow_text(const File& file, Array& array) {
  StoredRows& rows = array.rows;
  const std::size_t width = rows.format->width;
  const std::int64_t first = array.first_offset = read_offset(file, rows.values.offset, width);
  const std::int64_t last = read_offset(file, rows.values.end() - width, width);
  if (rows.values.offset % width != 0 || first < 0 || last < first || std::cmp_greater(last, rows.text.size_bytes) ||
      std::cmp_greater(last - first, kMaxStringBytes)) {
    return false;
  }
  rows.text = {rows.text.offset + static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last - first)};
  return true;
}

std::vector<Array> find_arrays(const ArrayMorsel& morsel) {
  std::vector<Array> arrays;
  const std::vector<std::optional<StoredRows>> located = morsel.source.locate(morsel.number, morsel.columns);
  for (std::size_t i = 0; i < located.size(); ++i) {
    const std::optional<StoredRows>& rows = located[i];
    if (!rows || needs_decoding(*rows->format)) continue;
    Array array = {i, *rows};
    if (rows->format->layout != ArrowLayout::kOffsets || narrow_text(morsel.file->file(), array))
      arrays.push_back(array);
  }
  return arrays;
}

SegmentParts plan_parts(const StoredRows& rows, std::size_t row_count, PartPlanner& planner) {
  const ArrowFormat& format = *rows.format;
  SegmentParts parts = {.row_count = static_cast<std::uint32_t>(row_count)};
  if (rows.validity.size_bytes != 0) planner.add_validity(parts);
  if (format.layout == ArrowLayout::kOffsets) {
    planner.add_text(parts, row_count, rows.text.size_bytes);
    parts.shape |= kHasPlain;
  } else if (format.layout == ArrowLayout::kFloating || format.width == sizeof(Int128)) {
    planner.add_plain(parts, format.width);
  } else {
    planner.add_packed(parts, format.width);
  }
  return parts;
}

// `landed` has the addresses of its validity, values and text.
void fill(Stream& stream, const Array& array, const DeviceAddress* landed, const SegmentBatch::Member& member,
          std::vector<ArrayTask>& tasks) {
  const StoredRows& rows = array.rows;
  const SegmentParts& parts = member.parts;
  const auto part = [&](std::uint64_t offset) { return offset != 0 ? member.address + offset : 0; };
  stream.copy(part(parts.validity), landed[0], rows.validity.size_bytes);
  if (parts.values != 0) stream.copy(part(parts.values), landed[1], rows.values.size_bytes);
  stream.copy(part(parts.text), landed[2], rows.text.size_bytes);

  const Type& type = rows.format->type;
  if (type.is_floating()) return;
  const IntegerRange range = type.is_integral() ? type.range() : IntegerRange{};
  tasks.push_back({.min = range.min,
                   .max = range.max,
                   .validity = device_pointer<std::uint32_t>(part(parts.validity)),
                   .values = device_pointer<void>(part(parts.values)),
                   .bounds = device_pointer<TileBounds>(part(parts.tiles)),
                   .offsets = device_pointer<void>(landed[1]),
                   .text_offsets = device_pointer<std::uint32_t>(part(parts.text_offsets)),
                   .text = {device_pointer<unsigned char>(landed[2]), rows.text.size_bytes},
                   .first_offset = array.first_offset,
                   .row_count = parts.row_count,
                   .width = static_cast<std::uint32_t>(rows.format->width),
                   .is_utf8 = type == TypeId::kVarchar ? 1U : 0U});
}

void read_buffers(FileWorker& worker, const ArrayMorsel& morsel, std::span<DeviceSegment> segments) {
  const std::vector<Array> arrays = find_arrays(morsel);
  if (arrays.empty()) return;
  const auto batch = std::make_shared<SegmentBatch>();
  PartPlanner planner;
  std::vector<FileRange> ranges;
  for (const Array& array : arrays) {
    batch->members.push_back({.parts = plan_parts(array.rows, morsel.source.morsel_row_count(morsel.number), planner)});
    ranges.insert(ranges.end(), {array.rows.validity, array.rows.values, array.rows.text});
  }
  batch->memory = worker.stream.device().allocate(planner.size_bytes());
  const std::vector<DeviceAddress> landed = worker.reader.read(*morsel.file, ranges);
  std::vector<ArrayTask> tasks;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    batch->members[i].address = batch->memory.address();
    fill(worker.stream, arrays[i], &landed[3 * i], batch->members[i], tasks);
  }
  if (!worker.check_tiles<CheckArraysArguments>("check_arrays", tasks)) return;
  for (std::size_t i = 0; i < arrays.size(); ++i) segments[arrays[i].position] = {batch, i};
}

StoredSegmentPtr decode(const ArrayMorsel& morsel, std::size_t column, MemoryPool& memory) {
  const std::size_t row_count = morsel.reader.open(morsel.number);
  Arena arena(memory);
  std::vector<VectorPiece> pieces;
  for (std::size_t first = 0; first < row_count; first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, row_count - first);
    pieces.push_back(
        {copy_vector(morsel.reader.read(column, RowSelection::range(first, count), arena), count, arena), count});
  }
  return StoredSegment::make(encode_segment(morsel.source.schema()[column].type, pieces, arena));
}

}  // namespace

bool needs_decoding(const ArrowFormat& format) {
  if (format.layout == ArrowLayout::kFloating) return format.width == 2;
  if (format.layout == ArrowLayout::kOffsets) return false;
  return format.layout != ArrowLayout::kSigned || format.width > sizeof(Int128) || format.multiplier != format.divisor;
}

std::vector<DeviceSegment> upload_arrays(FileWorker& worker, const ArrayMorsel& morsel) {
  Device& device = worker.stream.device();
  std::vector<DeviceSegment> segments(morsel.columns.size());
  if (morsel.file != nullptr) read_buffers(worker, morsel, segments);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (segments[i].batch) continue;
    const StoredSegmentPtr decoded = decode(morsel, morsel.columns[i], device.host_memory());
    segments[i] = upload_segments(device, {&decoded, 1}, BufferUse::kWorking, {nullptr, [] {}})[0];
    worker.traffic.decoded_bytes += decoded->size_bytes();
  }
  return segments;
}

}  // namespace tiercel::gpu
