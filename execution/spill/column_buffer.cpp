#include "execution/spill/column_buffer.h"

#include "types/vector_ops.h"

namespace tiercel {

std::vector<ColumnLayout> layouts_of(const ColumnList& columns, const ColumnTable& table) {
  std::vector<ColumnLayout> layouts;
  for (const ColumnId column : columns) layouts.push_back(table[column].layout());
  return layouts;
}

std::size_t row_width(std::span<const ColumnLayout> layouts) {
  std::size_t bytes = 0;
  for (const ColumnLayout& layout : layouts) bytes += lane_bytes(layout.lane);
  return bytes;
}

ColumnBuffer::ColumnBuffer(std::span<const ColumnLayout> layouts, MemoryPool& memory)
    : layouts_(layouts.begin(), layouts.end()), text_(memory) {
  clear();
}

void ColumnBuffer::clear() {
  MemoryPool& memory = text_.pool();
  columns_.clear();
  while (columns_.size() < layouts_.size()) {
    columns_.push_back({GroupArray<std::byte>(memory), GroupArray<std::uint64_t>(memory)});
  }
  text_ = Arena(memory);
  row_count_ = text_bytes_ = 0;
}

Batch ColumnBuffer::rows() const {
  Batch batch{.row_count = row_count_};
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    batch.columns.push_back(vector_in_layout(columns_[c].values.data(), columns_[c].validity.data(), layouts_[c]));
  }
  return batch;
}

void ColumnBuffer::reserve(std::size_t row_count) {
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    GroupArray<std::byte>& values = columns_[c].values;
    values.resize(std::max(values.size(), row_count * lane_bytes(layouts_[c].lane)));
  }
}

void ColumnBuffer::append(const Batch& batch, Arena& scratch) {
  reserve(row_count_ + batch.row_count);
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Vector& added = batch.columns[c];
    std::byte* const destination = columns_[c].values.data() + row_count_ * lane_bytes(layouts_[c].lane);
    store_in_layout(added, batch.row_count, layouts_[c], destination, scratch);
    append_validity(columns_[c], added, batch.row_count);
    if (layouts_[c].lane == Lane::kString) keep_text(reinterpret_cast<StringRef*>(destination), added, batch.row_count);
  }
  row_count_ += batch.row_count;
}

void ColumnBuffer::append_validity(Column& column, const Vector& added, std::size_t added_count) const {
  if (added.validity == nullptr && column.validity.size() == 0) return;
  column.validity.resize(mask_words(row_count_ + added_count), ~std::uint64_t{0});
  store_validity(added, added_count, column.validity.data(), row_count_);
}

void ColumnBuffer::keep_text(StringRef* texts, const Vector& added, std::size_t added_count) {
  for (std::size_t row = 0; row < added_count; ++row) {
    if (!added.is_valid(row)) texts[row] = StringRef{};
    if (texts[row].is_inline()) continue;
    text_bytes_ += texts[row].size();
    if (!added.stable) texts[row] = copy_string(texts[row].view(), text_);
  }
}

bool ColumnBuffer::fill(const Batch& batch, std::size_t capacity_bytes, std::size_t extra_row_bytes, Arena& scratch) {
  const bool is_first = row_count_ == 0;
  append(batch, scratch);
  const std::size_t size_bytes = row_count_ * (row_width(layouts_) + extra_row_bytes) + text_bytes_;
  if (is_first) {
    capacity_bytes_ = capacity_bytes;
    capacity_rows_ = capacity_bytes / (size_bytes / row_count_ + 1);
    if (row_count_ < capacity_rows_) reserve(capacity_rows_ + kBatchRows);
  }
  return size_bytes >= capacity_bytes_ || row_count_ >= capacity_rows_;
}

}  // namespace tiercel
