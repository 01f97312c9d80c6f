#include "api/row_buffer.h"

#include "formats/piece_source.h"
#include "types/vector_ops.h"

namespace tiercel {

void RowBuffer::add_block() {
  const Lane lane = schema_[blocks_.size() % schema_.size()].type.full_lane();
  blocks_.push_back({arena_.allocate<std::byte>(kBatchRows * lane_bytes(lane)),
                     arena_.allocate_zeroed<std::uint64_t>(mask_words(kBatchRows)), lane});
}

void RowBuffer::put(std::size_t column, Vector value, Arena& scratch) {
  const Slot slot = place(column, value.is_valid(0));
  if (!value.is_valid(0)) {
    std::memset(slot.value, 0, lane_bytes(slot.lane));
  } else if (slot.lane == Lane::kString) {
    put_string(column, flatten(value, 1, scratch).values<StringRef>()->view());
  } else {
    store_in_layout(value, 1, {.lane = slot.lane}, slot.value, scratch);
  }
}

std::shared_ptr<const TableSource> RowBuffer::source() const {
  std::vector<std::size_t> row_counts(row_count_ / kBatchRows, kBatchRows);
  row_counts.push_back(row_count_ % kBatchRows);
  return make_piece_source(schema_, row_counts, [this](const PieceRows& rows, std::size_t column, Arena& arena) {
    const Block& block = blocks_[rows.piece * schema_.size() + column];
    Vector values =
        slice({.data = block.values, .validity = block.validity, .lane = block.lane}, rows.first, rows.count, arena);
    if (values.validity != nullptr && count_set_bits(values.validity, rows.count) == rows.count)
      values.validity = nullptr;
    return values;
  });
}

void RowBuffer::clear() {
  blocks_.clear();
  arena_ = Arena(arena_.pool());
  row_count_ = 0;
}

}  // namespace tiercel
