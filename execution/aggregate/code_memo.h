// Remembers the group of each combination of dictionary codes, for as long as batches bring the same dictionaries.
// Text from a file has a dictionary for each of its pages or chunks; its strings are then hashed once each.
// One integer key of unknown range serves as its own code, for as long as its values stay in a small window.
#pragma once

#include "execution/aggregate/group_table.h"

namespace tiercel {

class CodeMemo {
 public:
  CodeMemo(const KeyCodec& codec, MemoryPool& pool);

  // As GroupTable::find_or_add() of the batch's keys, or null if they do not suit a memo.
  const RowIndex* find_or_add(const Batch& batch, GroupTable& table, Arena& scratch);
  // To be called when the table is cleared.
  void forget() { groups_.resize(0); }

 private:
  // These two give each row's place in groups_, which they size, or null.
  RowIndex* dictionary_codes(const Batch& batch, Arena& scratch);
  RowIndex* window_codes(const Batch& batch, Arena& scratch);
  // The number of combinations, or 0 if there are too many or some key has no dictionary.
  std::size_t count_combinations(const Batch& batch) const;
  // Returns whether they are those of the batch before.
  bool note_dictionaries(const Batch& batch);
  RowIndex* combine_codes(const Batch& batch, Arena& scratch) const;
  // Returns whether the group of every row is known.
  bool recall(const RowIndex* combinations, std::size_t count, RowIndex* groups) const;
  void look_up_new(const Batch& batch, const RowIndex* combinations, GroupTable& table, Arena& scratch);

  const KeyCodec& codec_;
  std::vector<std::uint64_t> dictionary_ids_;
  Int128 window_start_ = 0;
  std::size_t window_size_ = 0;  // 0 unless groups_ is of the window.
  unsigned window_misses_ = 0;
  GroupArray<RowIndex> groups_;  // For each combination, 0 or its group plus 1.
};

}  // namespace tiercel
