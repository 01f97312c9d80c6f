#include "gpu/operators/device_rows.h"

#include <algorithm>

namespace tiercel::gpu {
namespace {

PinnedBuffer download(Run& run, DeviceAddress source, std::size_t bytes) {
  PinnedBuffer buffer = run.device().allocate_pinned(bytes + kSimdPadding);
  if (bytes != 0) run.stream().download_pinned(buffer.data(), source, bytes);
  return buffer;
}

}  // namespace

Layouts layouts_of(const ColumnList& list, const ColumnTable& columns) {
  Layouts layouts;
  for (const ColumnId column : list) layouts.push_back(columns[column].layout());
  return layouts;
}

std::size_t row_bytes(const Layouts& layouts) {
  std::size_t bytes = 0;
  for (const ColumnLayout& layout : layouts) bytes += lane_bytes(layout.lane) + (layout.nullable ? 1 : 0);
  return std::max<std::size_t>(bytes, 1);
}

bool has_text(const Layouts& layouts) { return std::ranges::count(layouts, Lane::kString, &ColumnLayout::lane) != 0; }

DeviceRows allocate_rows(Run& run, const Layouts& layouts, std::uint64_t count) {
  DeviceRows rows = {.count = count};
  for (const ColumnLayout& layout : layouts) {
    rows.columns.push_back({run.device().allocate((count + 1) * lane_bytes(layout.lane)),
                            layout.nullable ? run.device().allocate(count + 1) : DeviceBuffer()});
  }
  return rows;
}

DeviceRows upload_rows(Run& run, const Layouts& layouts, std::span<const Batch> batches) {
  DeviceRows rows;
  for (const Batch& batch : batches) rows.count += batch.row_count;
  for (std::size_t column = 0; column < layouts.size(); ++column) {
    run.query().check_interrupt();
    std::vector<VectorPiece> pieces;
    for (const Batch& batch : batches) pieces.push_back({batch.columns[column], batch.row_count});
    rows.columns.push_back(run.uploader().upload(pieces, layouts[column]));
  }
  return rows;
}

DeviceRows concatenate_rows(Run& run, const Layouts& layouts, std::vector<DeviceRows> parts) {
  if (parts.size() == 1) return {std::move(parts[0].columns), parts[0].count};
  std::uint64_t count = 0;
  for (const DeviceRows& part : parts) count += part.count;
  DeviceRows all = allocate_rows(run, layouts, count);
  std::uint64_t first = 0;
  for (const DeviceRows& part : parts) {
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      const ColumnView to = all.columns[i].view();
      const ColumnView from = part.columns[i].view();
      const std::size_t width = lane_bytes(layouts[i].lane);
      run.stream().copy(to.values + first * width, from.values, part.count * width);
      if (layouts[i].nullable) run.stream().copy(to.validity + first, from.validity, part.count);
    }
    first += part.count;
  }
  return all;
}

HostRows::HostRows(Run& run, Layouts layouts, const DeviceRows& rows, std::uint64_t first, std::size_t count)
    : layouts_(std::move(layouts)), count_(count), columns_(layouts_.size()) {
  std::vector<DeviceBuffer> offsets(columns_.size());
  const auto text_arguments = [&](std::size_t i) {
    return TextArguments{rows.columns[i].values.as<DeviceText>() + first, count, offsets[i].as<UInt64>()};
  };
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const ColumnView view = rows.columns[i].view();
    const std::size_t width = lane_bytes(layouts_[i].lane);
    if (layouts_[i].nullable) columns_[i].validity = download(run, view.validity + first, count);
    if (layouts_[i].lane != Lane::kString) {
      columns_[i].values = download(run, view.values + first * width, count * width);
      continue;
    }
    offsets[i] = run.device().allocate((count + 1) * sizeof(UInt64));
    run.launch("measure_text", count + 1, text_arguments(i));
    run.prefix_sum(offsets[i].as<UInt64>(), count + 1);
    columns_[i].values = download(run, offsets[i].address(), (count + 1) * sizeof(UInt64));
  }
  run.stream().wait();
  if (!has_text(layouts_)) return;

  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (layouts_[i].lane != Lane::kString) continue;
    const std::size_t size = columns_[i].values.as<UInt64>()[count];
    const DeviceBuffer bytes = run.device().allocate(size + 1);
    TextArguments arguments = text_arguments(i);
    arguments.bytes = bytes.as<char>();
    run.launch("gather_text", count, arguments);
    columns_[i].text = download(run, bytes.address(), size);
  }
  run.stream().wait();
}

void HostRows::read(std::size_t first, Batch& batch, Arena& arena) const {
  const std::size_t count = batch.row_count = std::min(kBatchRows, count_ - first);
  batch.columns.resize(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    std::uint64_t* validity = nullptr;
    if (layouts_[i].nullable) {
      validity = arena.allocate<std::uint64_t>(mask_words(count));
      bytes_to_mask(column.validity.as<std::int8_t>() + first, count, validity);
    }
    if (layouts_[i].lane != Lane::kString) {
      batch.columns[i] =
          vector_in_layout(column.values.data() + first * lane_bytes(layouts_[i].lane), validity, layouts_[i]);
      continue;
    }
    auto* strings = arena.allocate<StringRef>(count);
    const UInt64* offsets = column.values.as<UInt64>() + first;
    for (std::size_t row = 0; row < count; ++row) {
      strings[row] = StringRef::from_padded(column.text.as<char>() + offsets[row], offsets[row + 1] - offsets[row]);
    }
    batch.columns[i] = flat_vector(strings, validity);
  }
}

}  // namespace tiercel::gpu
