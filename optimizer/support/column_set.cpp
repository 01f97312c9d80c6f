#include "optimizer/support/column_set.h"

#include "types/mask.h"

namespace tiercel {

ColumnSet::ColumnSet(const ColumnList& columns) {
  for (const ColumnId column : columns) insert(column);
}

void ColumnSet::cover(std::size_t index) {
  if (words_.empty()) first_word_ = index;
  if (index < first_word_) {
    words_.insert(words_.begin(), first_word_ - index, 0);
    first_word_ = index;
  }
  if (index - first_word_ >= words_.size()) words_.resize(index - first_word_ + 1);
}

bool ColumnSet::insert(ColumnId column) {
  if (contains(column)) return false;
  const auto id = static_cast<std::size_t>(column);
  cover(id / 64);
  set_bit(words_.data(), id - first_word_ * 64);
  return true;
}

void ColumnSet::insert_all(const ColumnSet& other) {
  if (other.words_.empty()) return;
  cover(other.first_word_);
  cover(other.first_word_ + other.words_.size() - 1);
  for (std::size_t i = 0; i < other.words_.size(); ++i) words_[other.first_word_ - first_word_ + i] |= other.words_[i];
}

void ColumnSet::intersect(const ColumnSet& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.word(first_word_ + i);
}

ColumnList ColumnSet::to_list() const {
  ColumnList columns;
  for_each_set_bit(words_.data(), words_.size() * 64,
                   [&](std::size_t bit) { columns.push_back(static_cast<ColumnId>(first_word_ * 64 + bit)); });
  return columns;
}

}  // namespace tiercel
