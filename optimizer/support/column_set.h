// A set of columns, as a bitmap that spans only the ids between its least and its greatest member.
#pragma once

#include <cstdint>
#include <vector>

#include "expression/column_table.h"

namespace tiercel {

class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(const ColumnList& columns);

  // Returns whether the column is new.
  bool insert(ColumnId column);
  void insert_all(const ColumnSet& other);
  void intersect(const ColumnSet& other);

  bool contains(ColumnId column) const {
    const auto id = static_cast<std::size_t>(column);
    return (word(id / 64) >> (id % 64) & 1) != 0;
  }
  // In ascending order.
  ColumnList to_list() const;

 private:
  std::uint64_t word(std::size_t index) const {
    return index - first_word_ < words_.size() ? words_[index - first_word_] : 0;
  }
  void cover(std::size_t index);

  std::size_t first_word_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace tiercel
