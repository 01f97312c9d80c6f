#include "gpu/codegen/flat_column.h"

#include <algorithm>

namespace tiercel::gpu {

static_assert(sizeof(DeviceText) == lane_bytes(Lane::kString));

FlatColumn Uploader::upload(std::span<const VectorPiece> pieces, const ColumnLayout& layout) {
  std::size_t count = 0;
  for (const VectorPiece& piece : pieces) count += piece.row_count;
  if (count == 0) return {};

  Arena arena(evaluation_.memory);
  const Vector all = concatenate(pieces, layout, arena);
  const void* values = layout.lane == Lane::kString ? upload_texts(all.values<StringRef>(), count, arena) : all.data;
  FlatColumn column = {stream_.allocate_copy(values, count * lane_bytes(layout.lane))};
  if (layout.nullable && all.validity == nullptr) {
    column.validity = stream_.allocate_filled(count, 1);
  } else if (layout.nullable) {
    auto* bytes = arena.allocate<std::int8_t>(count);
    mask_to_bytes(all.validity, count, bytes);
    column.validity = stream_.allocate_copy(bytes, count);
  }
  return column;
}

ColumnView Uploader::keep(FlatColumn column) { return kept_.emplace_back(std::move(column)).view(); }

DeviceText Uploader::text(std::string_view text) {
  return {upload_text_bytes(text.data(), text.size()), static_cast<std::uint32_t>(text.size())};
}

ColumnView Uploader::entries(const Dictionary& dictionary) {
  if (const auto known = dictionaries_.find(dictionary.id); known != dictionaries_.end()) return known->second;
  const VectorPiece piece = {dictionary.values, dictionary.size};
  return dictionaries_[dictionary.id] = keep(upload({&piece, 1}, {.lane = Lane::kString, .nullable = false}));
}

DeviceAddress Uploader::upload_text_bytes(const char* bytes, std::size_t size) {
  constexpr std::size_t kReadablePastText = 16;
  const DeviceAddress address = keep({stream_.device().allocate(size + kReadablePastText)}).values;
  if (size != 0) stream_.upload(address, bytes, size);
  return address;
}

const DeviceText* Uploader::upload_texts(const StringRef* strings, std::size_t count, Arena& arena) {
  std::size_t size = 0;
  for (std::size_t row = 0; row < count; ++row) size += strings[row].size();
  char* const bytes = arena.allocate<char>(size);
  char* end = bytes;
  for (std::size_t row = 0; row < count; ++row) end = std::ranges::copy(strings[row].view(), end).out;

  auto* texts = arena.allocate_zeroed<DeviceText>(count);
  DeviceAddress address = upload_text_bytes(bytes, size);
  for (std::size_t row = 0; row < count; ++row) {
    texts[row] = {address, static_cast<std::uint32_t>(strings[row].size())};
    address += strings[row].size();
  }
  return texts;
}

}  // namespace tiercel::gpu
