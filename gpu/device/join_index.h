// Probes a JoinIndexView, and walks the pairs of a join whose keys may repeat.
#pragma once

#include "gpu/device/pipeline_arguments.h"
#include "gpu/device/platform.h"
#include "types/core/hash.h"

namespace tiercel::gpu {

inline constexpr UInt64 kNoId = ~UInt64{0};

TIERCEL_INLINE UInt64 first_slot(const JoinIndexView& index, UInt64 key) {
  return core::hash_word(key) & index.hash_mask & (index.size - 1);
}

TIERCEL_INLINE UInt64 find_id(const JoinIndexView& index, UInt64 key) {
  if (index.ranked_bits != nullptr) {
    if (key >= index.size) return kNoId;
    const UInt64 entry = load_read_only(index.ranked_bits + key / 32);
    const auto bits = static_cast<UInt32>(entry);
    return (bits >> key % 32 & 1) == 0 ? kNoId : (entry >> 32) + count_bits(bits & ((1U << key % 32) - 1));
  }
  if (key == kNoKey) return kNoId;
  TIERCEL_NO_UNROLL
  for (UInt64 slot = first_slot(index, key);; slot = (slot + 1) & (index.size - 1)) {
    const UInt64 found = load_read_only(index.slots + slot);
    if (found == key) return slot;
    if (found == kNoKey) return kNoId;
  }
}

struct Candidates {
  UInt64 first;
  UInt64 end;
};

TIERCEL_INLINE Candidates find_candidates(const JoinIndexView& index, UInt64 key) {
  const UInt64 id = find_id(index, key);
  if (id == kNoId) return {0, 0};
  if (index.starts == nullptr) return {id, id + 1};
  return {load_read_only(index.starts + id), load_read_only(index.starts + id + 1)};
}

TIERCEL_INLINE UInt64 build_row(const JoinIndexView& index, UInt64 candidate) {
  return index.rows == nullptr ? candidate : load_read_only(index.rows + candidate);
}

TIERCEL_INLINE bool is_matched(const JoinIndexView& index, UInt64 row) {
  return load_relaxed(index.matched + row) != 0;
}
// Doing it twice changes nothing, so a row that stalls afterwards may do it again.
TIERCEL_INLINE void mark_matched(const JoinIndexView& index, UInt64 row) { store_relaxed(index.matched + row, 1); }

// The probe row in [low, high) that a pair belongs to. `first_pairs` strictly ascends.
TIERCEL_INLINE UInt64 probe_row_of(const UInt64* first_pairs, UInt64 pair, UInt64 low, UInt64 high) {
  TIERCEL_NO_UNROLL
  while (high - low > 1) {
    const UInt64 middle = (low + high) / 2;
    if (load_read_only(first_pairs + middle) <= pair) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace tiercel::gpu
