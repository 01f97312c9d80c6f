#include "execution/aggregate/group_table.h"

#include "execution/aggregate/key_kernels.h"
#include "functions/aggregate/reduce_kernels.h"

namespace tiercel {
namespace {

// Of the candidate rows, keeps those whose key equals their group's in one column and adds the others to `mismatches`.
template <typename T>
std::size_t keep_equal(const T* keys, const T* group_keys, const RowIndex* groups, RowIndex* candidates,
                       std::size_t candidate_count, RowIndex* mismatches, std::size_t& mismatch_count) {
  std::size_t kept = 0;
  std::size_t rejected = mismatch_count;
  for (std::size_t i = 0; i < candidate_count; ++i) {
    const RowIndex row = candidates[i];
    const std::size_t equal = keys[row] == group_keys[groups[row]] ? 1 : 0;
    candidates[kept] = row;
    mismatches[rejected] = row;
    kept += equal;
    rejected += 1 - equal;
  }
  mismatch_count = rejected;
  return kept;
}

}  // namespace

GroupTable::GroupTable(const GroupingPlan& plan, Arena& strings)
    : codec_(plan.codec()),
      state_count_(plan.state_count()),
      strings_(strings),
      states_(plan, strings),
      slots_(strings.pool()) {
  for (std::size_t i = 0; i < codec_.word_count(); ++i) words_.emplace_back(strings.pool());
  for (std::size_t i = 0; i < codec_.string_count(); ++i) texts_.emplace_back(strings.pool());
}

void GroupTable::clear() {
  if (indexed_ != 0) std::memset(slots_.data(), 0, slots_.size() * sizeof(RowIndex));
  states_.resize(0);
  size_ = indexed_ = 0;
  mostly_found_ = false;
}

RowIndex* GroupTable::find_or_add(const Vector* keys, std::size_t count, Arena& scratch) {
  reserve_slots(size_ + count, scratch);
  const std::size_t size_before = size_;
  const auto slot_mask = static_cast<RowIndex>(slots_.size() - 1);
  Probe probe{.keys = keys,
              .slots = scratch.allocate<RowIndex>(count),
              .groups = scratch.allocate<RowIndex>(count),
              .pending = scratch.allocate<RowIndex>(count),
              .pending_count = count,
              .candidates = scratch.allocate<RowIndex>(count)};
  hashes_to_slots(codec_.hash(keys, count, scratch), count, slot_mask, probe.slots);

  if (mostly_found_) {
    look_at_slots(probe, count);
  } else {
    fill_sequence(0, 1, count, probe.pending);
  }
  while (probe.pending_count != 0) {
    claim_slots(probe);
    for (std::size_t i = 0; i < probe.pending_count; ++i) {
      RowIndex& slot = probe.slots[probe.pending[i]];
      slot = (slot + 1) & slot_mask;
    }
  }

  indexed_ = size_;
  mostly_found_ = 4 * (size_ - size_before) < count;
  states_.resize(size_);
  return probe.groups;
}

// A round that writes nothing to the table. An empty slot leads to group 0, whose key then differs or is right.
void GroupTable::look_at_slots(Probe& probe, std::size_t count) const {
  const RowIndex* slots = slots_.data();
  const auto* keys = probe.keys[0].values<std::int64_t>();
  const std::int64_t* group_keys = words_[0].data();
  const RowIndex* row_slots = probe.slots;
  RowIndex* groups = probe.groups;
  RowIndex* pending = probe.pending;
  for (std::size_t row = 0; row < count; ++row) groups[row] = std::max<RowIndex>(slots[row_slots[row]], 1) - 1;
  std::size_t mismatch_count = 0;
  if (codec_.column_count() == 1) {
    for (std::size_t row = 0; row < count; ++row) {
      pending[mismatch_count] = static_cast<RowIndex>(row);
      mismatch_count += keys[row] != group_keys[groups[row]] ? 1 : 0;
    }
    probe.pending_count = mismatch_count;
  } else {
    fill_sequence(0, 1, count, probe.candidates);
    keep_mismatches(probe, count);
  }
}

// A round in which each pending row takes its slot if that is empty, and otherwise meets the group that has it.
void GroupTable::claim_slots(Probe& probe) {
  RowIndex* slots = slots_.data();
  const auto [keys, row_slots, groups, pending, pending_count, candidates] = probe;
  const auto first_entry = static_cast<RowIndex>(size_ + 1);
  RowIndex added = 0;
  std::size_t candidate_count = 0;
  for (std::size_t i = 0; i < pending_count; ++i) {
    const RowIndex row = pending[i];
    const RowIndex found = slots[row_slots[row]];
    const RowIndex is_empty = found == 0 ? 1 : 0;
    const RowIndex entry = found | ((first_entry + added) & -is_empty);
    slots[row_slots[row]] = entry;
    groups[row] = entry - 1;
    pending[added] = row;
    candidates[candidate_count] = row;
    added += is_empty;
    candidate_count += 1 - is_empty;
  }
  add_keys(keys, pending, added);
  keep_mismatches(probe, candidate_count);
}

// Makes pending those of the candidates whose key is not their group's.
void GroupTable::keep_mismatches(Probe& probe, std::size_t candidate_count) const {
  probe.pending_count = 0;
  const Vector* keys = probe.keys;
  for (const GroupArray<std::int64_t>& words : words_) {
    candidate_count = keep_equal((keys++)->values<std::int64_t>(), words.data(), probe.groups, probe.candidates,
                                 candidate_count, probe.pending, probe.pending_count);
  }
  for (const GroupArray<StringRef>& texts : texts_) {
    for (std::size_t i = 0; i < candidate_count; ++i) {
      __builtin_prefetch(reinterpret_cast<const void*>(texts.data()[probe.groups[probe.candidates[i]]].tail_word()));
    }
    candidate_count = keep_equal((keys++)->values<StringRef>(), texts.data(), probe.groups, probe.candidates,
                                 candidate_count, probe.pending, probe.pending_count);
  }
}

void GroupTable::append(const Vector* keys, std::size_t count) {
  add_keys(keys, nullptr, count);
  states_.resize(size_);
}

// Adds the listed rows, or the first `count` if there is no list.
void GroupTable::add_keys(const Vector* keys, const RowIndex* rows, std::size_t count) {
  if (count == 0) return;
  const auto extend = [&]<typename T>(GroupArray<T>& column, const T* values) {
    column.resize(size_ + count);
    T* added = column.data() + size_;
    if (rows == nullptr) {
      std::copy_n(values, count, added);
    } else {
      for (std::size_t i = 0; i < count; ++i) added[i] = values[rows[i]];
    }
    return added;
  };
  for (GroupArray<std::int64_t>& words : words_) extend(words, (keys++)->values<std::int64_t>());
  for (GroupArray<StringRef>& texts : texts_) {
    StringRef* added = extend(texts, keys->values<StringRef>());
    if ((keys++)->stable) continue;
    for (std::size_t i = 0; i < count; ++i) {
      if (!added[i].is_inline()) added[i] = copy_string(added[i].view(), strings_);
    }
  }
  size_ += count;
}

void GroupTable::reserve_slots(std::size_t group_count, Arena& scratch) {
  // Collisions cost more than slots do, for as long as the slots stay in cache.
  constexpr std::size_t kCachedSlots = std::size_t{1} << 17;
  constexpr std::size_t kMaxGroups = std::size_t{1} << 30;
  if (group_count > kMaxGroups) throw Error(ErrorCode::kLimitExceeded, "a grouping has too many groups");
  const std::size_t wanted = std::max(std::min(4 * group_count, kCachedSlots), 2 * group_count);
  if (wanted > slots_.size()) {
    slots_.resize(0);
    slots_.resize_zeroed(std::bit_ceil(wanted));
    indexed_ = 0;
  }
  if (indexed_ != size_) index_groups(scratch);
}

void GroupTable::index_groups(Arena& scratch) {
  auto* keys = scratch.allocate<Vector>(codec_.column_count());
  read_keys(indexed_, keys);
  const std::uint64_t* hashes = codec_.hash(keys, size_ - indexed_, scratch);
  RowIndex* slots = slots_.data();
  const std::size_t slot_mask = slots_.size() - 1;
  for (std::size_t group = indexed_; group < size_; ++group) {
    std::size_t slot = *hashes++ & slot_mask;
    while (slots[slot] != 0) slot = (slot + 1) & slot_mask;
    slots[slot] = static_cast<RowIndex>(group + 1);
  }
  indexed_ = size_;
}

void GroupTable::read_keys(std::size_t first_group, Vector* keys) const {
  for (const GroupArray<std::int64_t>& words : words_) *keys++ = flat_vector(words.data() + first_group);
  for (const GroupArray<StringRef>& texts : texts_) {
    *keys++ = {.data = texts.data() + first_group, .lane = Lane::kString, .stable = true};
  }
}

void GroupTable::read(std::size_t first_group, std::size_t count, Batch& groups, Arena& scratch) const {
  groups.columns.resize(codec_.column_count() + state_count_);
  groups.row_count = count;
  read_keys(first_group, groups.columns.data());
  states_.read(first_group, count, groups.columns.data() + codec_.column_count(), scratch);
}

}  // namespace tiercel
