#include "storage/table/column_builder.h"

#include "storage/segment_encoder.h"

namespace tiercel {

bool ColumnBuilder::prepare_validity(const Vector& values) {
  if (validity_ == nullptr && values.validity != nullptr) {
    validity_ = arena_.allocate<std::uint64_t>(mask_words(row_count_));
    fill_mask(validity_, row_count_);
  }
  return validity_ != nullptr;
}

void ColumnBuilder::put(std::size_t first_row, Vector values, std::size_t count) {
  store_in_layout(values, count, layout_, data_ + first_row * lane_bytes(layout_.lane), arena_);
  if (prepare_validity(values)) store_validity(values, count, validity_, first_row);
}

void ColumnBuilder::scatter(std::span<const RowIndex> rows, Vector values) {
  values = to_layout(values, rows.size(), layout_, arena_);
  dispatch_lane(layout_.lane, [&]<typename T>(T) {
    for (std::size_t i = 0; i < rows.size(); ++i) reinterpret_cast<T*>(data_)[rows[i]] = values.values<T>()[i];
  });
  if (!prepare_validity(values)) return;
  for (std::size_t i = 0; i < rows.size(); ++i) (values.is_valid(i) ? set_bit : clear_bit)(validity_, rows[i]);
}

void ColumnBuilder::copy_text(std::size_t first_row, std::size_t count) {
  if (layout_.lane != Lane::kString) return;
  auto* texts = reinterpret_cast<StringRef*>(data_);
  for (std::size_t row = first_row; row < first_row + count; ++row) {
    if (texts[row].is_inline()) continue;
    // A NULL may point to any string of its segment, however long.
    const bool is_null = validity_ != nullptr && !test_bit(validity_, row);
    texts[row] = is_null ? StringRef{} : copy_string(texts[row].view(), arena_);
  }
}

StoredSegmentPtr ColumnBuilder::encode() const {
  const VectorPiece piece = {vector(), row_count_};
  return StoredSegment::make(encode_segment(layout_.lane, {&piece, 1}, arena_));
}

}  // namespace tiercel
