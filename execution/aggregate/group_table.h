// Groups numbered in the order of their arrival: their encoded keys and states in columns, and a hash index over them.
//
// The index is open addressing with linear probing, and a slot holds only a group's number. A batch is looked up in
// rounds of short loops without branches, so that the cache misses of its rows overlap and none is mispredicted.
#pragma once

#include "execution/aggregate/group_states.h"
#include "functions/aggregate/group_array.h"

namespace tiercel {

class GroupTable {
 public:
  // The text of keys and states that is not stable is copied to `strings`.
  GroupTable(const GroupingPlan& plan, Arena& strings);

  std::size_t size() const { return size_; }
  GroupStates& states() { return states_; }
  void clear();

  // The group of each encoded key, which is added if it is new. No key may have been appended twice.
  RowIndex* find_or_add(const Vector* keys, std::size_t count, Arena& scratch);
  // Adds a group for each key, without looking for it.
  void append(const Vector* keys, std::size_t count);
  // The first word of the last group's key.
  std::int64_t last_word() const { return words_[0].data()[size_ - 1]; }

  // As partial states, which last until the next change.
  void read(std::size_t first_group, std::size_t count, Batch& groups, Arena& scratch) const;

 private:
  // The rows of a batch whose group is not yet known.
  struct Probe {
    const Vector* keys;
    RowIndex* slots;   // For each row, the slot to try next.
    RowIndex* groups;  // For each row, the group in that slot.
    RowIndex* pending;
    std::size_t pending_count;
    RowIndex* candidates;  // The rows that have met a group, and are yet to be compared with it.
  };

  void reserve_slots(std::size_t group_count, Arena& scratch);
  void index_groups(Arena& scratch);
  void read_keys(std::size_t first_group, Vector* keys) const;
  void add_keys(const Vector* keys, const RowIndex* rows, std::size_t count);

  void look_at_slots(Probe& probe, std::size_t count) const;
  void claim_slots(Probe& probe);
  void keep_mismatches(Probe& probe, std::size_t candidate_count) const;

  const KeyCodec& codec_;
  std::size_t state_count_;
  Arena& strings_;
  std::vector<GroupArray<std::int64_t>> words_;
  std::vector<GroupArray<StringRef>> texts_;
  GroupStates states_;
  std::size_t size_ = 0;

  GroupArray<RowIndex> slots_;  // 0, or a group plus 1. Their number is a power of two.
  std::size_t indexed_ = 0;     // The groups before this one are in the index.
  bool mostly_found_ = false;   // In the last batch.
};

}  // namespace tiercel
