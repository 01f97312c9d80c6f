#include "execution/aggregate/group_table.h"

#include "execution/aggregate/key_kernels.h"
#include "functions/aggregate/reduce_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// The listed rows whose flag is 1.
std::span<const RowIndex> flagged(std::span<const RowIndex> rows, const std::int8_t* flags, Arena& scratch) {
  auto* mask = scratch.allocate<std::uint64_t>(mask_words(rows.size()));
  bytes_to_mask(flags, rows.size(), mask);
  const std::size_t count = count_set_bits(mask, rows.size());
  if (count == 0 || count == rows.size()) return rows.first(count);
  const Vector list{.data = rows.data(), .lane = Lane::kInt32};
  return {compress(list, mask, rows.size(), count, scratch).values<RowIndex>(), count};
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
  const Probe probe{keys, scratch.allocate<RowIndex>(count), scratch.allocate<RowIndex>(count), scratch};
  hashes_to_slots(codec_.hash(keys, count, scratch), count, slot_mask, probe.slots);
  auto* all_rows = scratch.allocate<RowIndex>(count);
  fill_sequence(0, 1, count, all_rows);

  Rows pending(all_rows, count);
  if (mostly_found_) {
    look_at_slots(probe, count);
    pending = mismatches(probe, pending);
  }
  while (!pending.empty()) {
    pending = mismatches(probe, claim_slots(probe, pending));
    for (const RowIndex row : pending) probe.slots[row] = (probe.slots[row] + 1) & slot_mask;
  }

  indexed_ = size_;
  mostly_found_ = 4 * (size_ - size_before) < count;
  states_.resize(size_);
  return probe.groups;
}

// An empty slot leads to group 0, whose key then differs or is right.
void GroupTable::look_at_slots(const Probe& probe, std::size_t count) const {
  const RowIndex* slots = slots_.data();
  const RowIndex* row_slots = probe.slots;
  RowIndex* groups = probe.groups;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) groups[row] = std::max<RowIndex>(slots[row_slots[row]], 1) - 1;
}

GroupTable::Rows GroupTable::claim_slots(const Probe& probe, Rows rows) {
  RowIndex* slots = slots_.data();
  const RowIndex* row_slots = probe.slots;
  RowIndex* groups = probe.groups;
  auto* is_new = probe.scratch.allocate<std::int8_t>(rows.size());
  auto* is_taken = probe.scratch.allocate<std::int8_t>(rows.size());
  auto next_entry = static_cast<RowIndex>(size_ + 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowIndex row = rows[i];
    RowIndex& slot = slots[row_slots[row]];
    const RowIndex is_empty = slot == 0 ? 1 : 0;
    const RowIndex entry = slot | (next_entry & -is_empty);
    slot = entry;
    groups[row] = entry - 1;
    next_entry += is_empty;
    is_new[i] = static_cast<std::int8_t>(is_empty);
    is_taken[i] = static_cast<std::int8_t>(1 - is_empty);
  }
  const Rows added = flagged(rows, is_new, probe.scratch);
  add_keys(probe.keys, added.data(), added.size());
  return flagged(rows, is_taken, probe.scratch);
}

GroupTable::Rows GroupTable::mismatches(const Probe& probe, Rows rows) const {
  if (rows.empty()) return rows;
  auto* differs = probe.scratch.allocate_zeroed<std::int8_t>(rows.size());
  const RowIndex* groups = probe.groups;
  const Vector* column = probe.keys;
  for (const GroupArray<std::int64_t>& words : words_) {
    const auto* keys = (column++)->values<std::int64_t>();
    const std::int64_t* group_keys = words.data();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows.size(); ++i) {
      differs[i] = static_cast<std::int8_t>(differs[i] | (keys[rows[i]] != group_keys[groups[rows[i]]] ? 1 : 0));
    }
  }
  for (const GroupArray<StringRef>& texts : texts_) {
    const auto* keys = (column++)->values<StringRef>();
    const StringRef* group_keys = texts.data();
    for (const RowIndex row : rows) {
      __builtin_prefetch(reinterpret_cast<const void*>(group_keys[groups[row]].tail_word()));
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (differs[i] == 0 && keys[rows[i]] != group_keys[groups[rows[i]]]) differs[i] = 1;
    }
  }
  return flagged(rows, differs, probe.scratch);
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
