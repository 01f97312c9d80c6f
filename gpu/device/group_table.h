// The sink of a grouping: it finds a row's slot in a GroupTableView, and only then adds to its states.
//
// Many atomics on one address are slow, so each block keeps the first slots that it meets in shared memory and adds
// them to the table when it ends. With few groups every lane has a copy of its own there, in a bank of its own.
#pragma once

#include "gpu/device/pipeline.h"

namespace tiercel::gpu {

// One lane's copy of one word in shared memory. The copies of a word lie together.
struct CachedWord {
  UInt64* copies;
  UInt32 copy_count;
  UInt32 copy;

  TIERCEL_INLINE UInt64* whole() const { return copies + copy; }
  // Shared memory adds only 32 bits at a time, so a sum is kept as limbs of that size.
  TIERCEL_INLINE UInt32* limb(UInt32 index) const {
    return reinterpret_cast<UInt32*>(copies) + index * copy_count + copy;
  }
};

template <UInt32 kLimb, UInt32 kLimbCount, typename T>
TIERCEL_INLINE void add_to_limbs(CachedWord word, T value) {
  const auto low = static_cast<UInt32>(value);
  const UInt32 before = atomic_add(word.limb(kLimb), low);
  if constexpr (kLimb + 1 < kLimbCount) {
    const T rest = (value >> 32) + (before + low < before ? 1 : 0);
    if (rest != 0) add_to_limbs<kLimb + 1, kLimbCount>(word, rest);
  }
}

// The states. Each starts as zero bits, and a value of zero bits leaves it as it is.

struct Sum {
  static constexpr UInt32 kWords = 1;
  TIERCEL_INLINE static void add(UInt64* state, Int64 value) {
    if (value != 0) atomic_add(state, to_unsigned(value));
  }
  TIERCEL_INLINE static void add(CachedWord word, Int64 value) { add_to_limbs<0, 2>(word, value); }
  TIERCEL_INLINE static Int64 read(CachedWord word) {
    return static_cast<Int64>(UInt64{*word.limb(1)} << 32 | *word.limb(0));
  }
};

// Whoever makes the low word wrap carries into the high one, so the order of additions does not matter.
struct WideSum {
  static constexpr UInt32 kWords = 2;
  TIERCEL_INLINE static void add(UInt64* state, Int128 value) {
    if (value == 0) return;
    const auto [low, high] = to_words(value);
    const UInt64 before = atomic_add(state, low);
    const UInt64 rest = high + (before + low < before ? 1 : 0);
    if (rest != 0) atomic_add(state + 1, rest);
  }
  template <typename T>
  TIERCEL_INLINE static void add(CachedWord word, T value) {
    add_to_limbs<0, 4>(word, value);
  }
  TIERCEL_INLINE static Int128 read(CachedWord word) {
    UInt128 sum = 0;
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < 4; ++i) sum |= UInt128{*word.limb(i)} << 32 * i;
    return static_cast<Int128>(sum);
  }
};

struct RealSum {
  static constexpr UInt32 kWords = 1;
  TIERCEL_INLINE static void add(UInt64* state, double value) {
    if (value != 0) atomic_add(reinterpret_cast<double*>(state), value);
  }
  TIERCEL_INLINE static void add(CachedWord word, double value) { add(word.whole(), value); }
  TIERCEL_INLINE static double read(CachedWord word) { return bit_cast<double>(*word.whole()); }
};

struct Maximum {
  static constexpr UInt32 kWords = 1;
  TIERCEL_INLINE static void add(UInt64* state, UInt64 value) {
    if (value != 0) atomic_max(state, value);
  }
  TIERCEL_INLINE static void add(CachedWord word, UInt64 value) {
    if (value > load_relaxed(word.whole())) atomic_max(word.whole(), value);
  }
  TIERCEL_INLINE static UInt64 read(CachedWord word) { return *word.whole(); }
};

inline constexpr UInt64 kNoSlot = ~UInt64{0};
// A tag is 0, or this while the key is being written, or the key's word with its top bit set.
inline constexpr UInt64 kClaimedTag = 1;

TIERCEL_INLINE UInt64 first_slot(const GroupTableView& table, UInt64 tag) {
  return core::hash_word(tag) & table.hash_mask & (table.capacity - 1);
}

template <typename T>
TIERCEL_INLINE T load_key(const UInt64* words) {
  return from_words<T>({load_relaxed(words), sizeof(T) > 8 ? load_relaxed(words + 1) : 0});
}

// kKeyWords counts those before the states, with the tag: 0 for a direct table.
template <UInt32 kKeyWords, typename... States>
class GroupSink : public NoSink {
  static constexpr UInt32 kStateWords = (0 + ... + States::kWords);
  static constexpr UInt32 kSlotWords = kKeyWords + kStateWords;

 public:
  TIERCEL_INLINE explicit GroupSink(const PipelineArguments& arguments)
      : NoSink(arguments), table_(arguments.groups), status_(arguments.status) {
    if constexpr (kStateWords != 0) {
      const UInt32 words = table_.cache_lines * (kStateWords * table_.cache_copies + 1);
      for (UInt32 i = thread_index(); i < words; i += kBlockThreads) cache_owners()[i] = 0;
      sync_block();
    }
  }

  // The slot of a key that is all in its word, or kNoSlot if there is no room.
  TIERCEL_INLINE UInt64 find(UInt64 word) const {
    const UInt64 tag = word | kSignBit;
    return probe(tag, [&](UInt64* slot) {
      UInt64 found = load_relaxed(slot);
      if (found == 0) found = atomic_compare_exchange(slot, 0, tag);
      return found == 0 || found == tag;
    });
  }

  // The same for a longer key. `equals` compares it with one that is stored.
  template <UInt32 kSize, typename Equals>
  TIERCEL_INLINE UInt64 find(UInt64 hash, const UInt64 (&key)[kSize], Equals equals) const {
    static_assert(kSize + 1 == kKeyWords);
    const UInt64 tag = hash | kSignBit;
    return probe(tag, [&](UInt64* slot) {
      UInt64 found = load_acquire(slot);
      if (found == 0 && atomic_compare_exchange(slot, 0, kClaimedTag) == 0) {
        TIERCEL_UNROLL
        for (UInt32 i = 0; i < kSize; ++i) store_relaxed(slot + 1 + i, key[i]);
        store_release(slot, tag);
        return true;
      }
      // The thread that claimed it is running, and waits for nothing.
      for (; found <= kClaimedTag; found = load_acquire(slot)) pause();
      return found == tag && equals(slot + 1);
    });
  }

  // There is a value for each state.
  template <typename... Values>
  TIERCEL_INLINE void add(UInt64 slot, Values... values) const {
    if constexpr (kStateWords != 0) {
      const UInt32 line = static_cast<UInt32>(slot) & (table_.cache_lines - 1);
      if (caches_all() || claim_line(line, slot)) {
        CachedWord word = cached(line, lane_index() & (table_.cache_copies - 1));
        ((States::add(word, values), word.copies += States::kWords * word.copy_count), ...);
      } else {
        UInt64* state = states_of(slot);
        ((States::add(state, values), state += States::kWords), ...);
      }
    }
  }

  TIERCEL_INLINE void finish() const {
    if constexpr (kStateWords != 0) {
      sync_block();
      for (UInt32 i = thread_index(); i < table_.cache_lines * table_.cache_copies; i += kBlockThreads) {
        const UInt32 line = i & (table_.cache_lines - 1);
        const UInt64 slot = caches_all() ? line : cache_owners()[line] - 1;
        if (slot >= table_.capacity) continue;
        CachedWord word = cached(line, i / table_.cache_lines);
        UInt64* state = states_of(slot);
        ((States::add(state, States::read(word)), state += States::kWords,
          word.copies += States::kWords * word.copy_count),
         ...);
      }
    }
  }

 private:
  template <typename Takes>
  TIERCEL_INLINE UInt64 probe(UInt64 tag, Takes takes) const {
    constexpr UInt64 kProbesBetweenChecks = 8;
    UInt64 slot = first_slot(table_, tag);
    TIERCEL_NO_UNROLL
    for (UInt64 probes = 1; !takes(table_.slots + slot * kSlotWords); ++probes) {
      if (probes % kProbesBetweenChecks == 0 && load_relaxed(&status_->table_is_full) != 0) return kNoSlot;
      if (probes >= table_.max_probes) {
        store_relaxed(&status_->table_is_full, 1);
        return kNoSlot;
      }
      slot = (slot + 1) & (table_.capacity - 1);
    }
    return slot;
  }

  TIERCEL_INLINE UInt64* states_of(UInt64 slot) const { return table_.slots + slot * kSlotWords + kKeyWords; }
  TIERCEL_INLINE bool caches_all() const { return table_.capacity <= table_.cache_lines; }
  // For each line, its slot plus one.
  TIERCEL_INLINE static UInt64* cache_owners() { return launch_shared_memory<UInt64>(); }
  TIERCEL_INLINE CachedWord cached(UInt32 line, UInt32 copy) const {
    return {cache_owners() + (table_.cache_lines + line * kStateWords * table_.cache_copies), table_.cache_copies,
            copy};
  }
  TIERCEL_INLINE static bool claim_line(UInt32 line, UInt64 slot) {
    UInt64 owner = load_relaxed(cache_owners() + line);
    if (owner == 0) owner = atomic_compare_exchange(cache_owners() + line, 0, slot + 1);
    return owner == 0 || owner == slot + 1;
  }

  const GroupTableView& table_;
  LaunchStatus* status_;  // Null unless the table can fill up or a row can be deferred.
};

}  // namespace tiercel::gpu
