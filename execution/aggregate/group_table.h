// Groups numbered in the order of their arrival: their encoded keys and states in columns, and a hash index over them.
//
// The index is open addressing with linear probing, and a slot holds only a group's number. A batch is looked up in
// rounds of short loops without branches, so that the cache misses of its rows overlap and none is mispredicted.
// No loop stores to an address that depends on such a miss, since later loads may have to wait for that address.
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
  using Rows = std::span<const RowIndex>;

  // The lookup of one batch.
  struct Probe {
    const Vector* keys;
    RowIndex* slots;   // For each row, the slot to try next.
    RowIndex* groups;  // For each row, the group that it last met.
    Arena& scratch;
  };

  void reserve_slots(std::size_t group_count, Arena& scratch);
  void index_groups(Arena& scratch);
  void read_keys(std::size_t first_group, Vector* keys) const;
  void add_keys(const Vector* keys, const RowIndex* rows, std::size_t count);

  // Each row meets the group in its slot, and nothing is written to the table.
  void look_at_slots(const Probe& probe, std::size_t count) const;
  // Each row takes its slot for a new group if that is empty. Returns the others, which have met the group there.
  Rows claim_slots(const Probe& probe, Rows rows);
  // The rows whose key is not that of the group that they met.
  Rows mismatches(const Probe& probe, Rows rows) const;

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
