// The kernels that are the same for every query. Any grid will do, unless a kernel's arguments say otherwise.
#pragma once

#include "gpu/device/fixed_arguments.h"
#include "gpu/device/group_table.h"
#include "gpu/device/join_index.h"

namespace tiercel::gpu {

template <typename Visit>
TIERCEL_INLINE void for_each_index(UInt64 count, Visit visit) {
  for (UInt64 i = grid_thread_index(); i < count; i += grid_threads()) visit(i);
}

TIERCEL_INLINE void raise_flag(UInt32* flag, bool condition) {
  if (warp_any(condition) && lane_index() == 0) store_relaxed(flag, 1);
}

// Exclusive prefix sums in place: add up each chunk, take the prefix sums of those, and then go through each chunk.

struct Chunk {
  TIERCEL_INLINE explicit Chunk(const PrefixSumArguments& arguments)
      : number(grid_thread_index() / kWarpLanes),
        begin(number * arguments.chunk_size),
        end(begin + arguments.chunk_size < arguments.count ? begin + arguments.chunk_size : arguments.count) {}

  UInt64 number;
  UInt64 begin;
  UInt64 end;
};

TIERCEL_INLINE UInt64 addend(const PrefixSumArguments& arguments, UInt64 value) {
  return arguments.ranks_bits ? count_bits(static_cast<UInt32>(value)) : value;
}

TIERCEL_KERNEL(sum_chunks, kBlockThreads, PrefixSumArguments) {
  const Chunk chunk(arguments);
  if (chunk.begin >= chunk.end) return;
  UInt64 sum = 0;
  for (UInt64 i = chunk.begin + lane_index(); i < chunk.end; i += kWarpLanes) {
    sum += addend(arguments, arguments.values[i]);
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) arguments.chunk_sums[chunk.number] = sum;
}

TIERCEL_KERNEL(scan_chunks, kBlockThreads, PrefixSumArguments) {
  constexpr UInt32 kLaneValues = 4;
  const Chunk chunk(arguments);
  if (chunk.begin >= chunk.end) return;
  UInt64 before = arguments.chunk_sums != nullptr ? arguments.chunk_sums[chunk.number] : 0;
  for (UInt64 step = chunk.begin; step < chunk.end; step += kWarpLanes * kLaneValues) {
    const UInt64 first = step + lane_index() * kLaneValues;
    UInt64 values[kLaneValues];
    UInt64 own = 0;
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < kLaneValues; ++i) {
      values[i] = first + i < chunk.end ? arguments.values[first + i] : 0;
      own += addend(arguments, values[i]);
    }
    const UInt64 through_this_lane = warp_running_sum(own);
    UInt64 sum = before + through_this_lane - own;
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < kLaneValues; ++i) {
      if (first + i < chunk.end) arguments.values[first + i] = arguments.ranks_bits ? sum << 32 | values[i] : sum;
      sum += addend(arguments, values[i]);
    }
    before += shuffle(through_this_lane, kWarpLanes - 1);
  }
}

// Building a join's index, in this order. The host leaves out those that the keys make needless.

// Returns whether the key is new.
TIERCEL_INLINE bool insert_key(const JoinIndexView& index, UInt64 key) {
  if (index.ranked_bits != nullptr) {
    const UInt64 bit = UInt64{1} << key % 32;
    return (atomic_or(index.ranked_bits + key / 32, bit) & bit) == 0;
  }
  for (UInt64 slot = first_slot(index, key);; slot = (slot + 1) & (index.size - 1)) {
    const UInt64 found = atomic_compare_exchange(index.slots + slot, kNoKey, key);
    if (found == kNoKey || found == key) return found == kNoKey;
  }
}

TIERCEL_KERNEL(insert_keys, kBlockThreads, IndexArguments) {
  bool has_null_key = false;
  bool has_duplicates = false;
  bool is_unordered = false;
  for_each_index(arguments.index.row_count, [&](UInt64 row) {
    const UInt64 key = arguments.keys[row];
    const UInt64 previous = row > 0 ? arguments.keys[row - 1] : kNoKey;
    is_unordered |= row > 0 && previous > key;
    has_null_key |= key == kNoKey;
    has_duplicates |= key != kNoKey && (key == previous || !insert_key(arguments.index, key));
  });
  raise_flag(&arguments.summary->has_null_key, has_null_key);
  raise_flag(&arguments.summary->has_duplicates, has_duplicates);
  raise_flag(&arguments.summary->is_unordered, is_unordered);
}

TIERCEL_KERNEL(count_candidates, kBlockThreads, IndexArguments) {
  for_each_index(arguments.index.row_count, [&](UInt64 row) {
    const UInt64 id = find_id(arguments.index, arguments.keys[row]);
    if (id == kNoId) return;
    const UInt64 rank = atomic_add(arguments.index.starts + id, 1);
    if (arguments.ranks != nullptr) arguments.ranks[row] = rank;
  });
}

TIERCEL_KERNEL(place_candidates, kBlockThreads, IndexArguments) {
  for_each_index(arguments.index.row_count, [&](UInt64 row) {
    const Candidates candidates = find_candidates(arguments.index, arguments.keys[row]);
    if (candidates.first == candidates.end) return;
    arguments.index.rows[candidates.first + (arguments.ranks != nullptr ? arguments.ranks[row] : 0)] = row;
  });
}

// Puts a key's candidates in row order, unless they are many.
TIERCEL_KERNEL(sort_candidates, kBlockThreads, IndexArguments) {
  constexpr UInt64 kMaxSorted = 32;
  for_each_index(arguments.id_count, [&](UInt64 id) {
    const UInt64 count = arguments.index.starts[id + 1] - arguments.index.starts[id];
    UInt64* rows = arguments.index.rows + arguments.index.starts[id];
    if (count > kMaxSorted) return;
    for (UInt64 next = 1; next < count; ++next) {
      const UInt64 row = rows[next];
      UInt64 place = next;
      for (; place > 0 && rows[place - 1] > row; --place) rows[place] = rows[place - 1];
      rows[place] = row;
    }
  });
}

TIERCEL_KERNEL(collect_key_set, kBlockThreads, KeySetArguments) {
  KeySetSummary own = {};
  for_each_index(arguments.count, [&](UInt64 row) {
    const UInt64 key = arguments.keys[row];
    if (key == kNoKey) return;
    if (~key > own.inverted_min) own.inverted_min = ~key;
    if (key >= own.end) own.end = key + 1;
    const UInt32 bit = 1U << key % 32;
    if (arguments.bits != nullptr && (atomic_or(arguments.bits + key / 32, bit) & bit) == 0) ++own.distinct_count;
  });
  if (!warp_any(own.end != 0)) return;
  const KeySetSummary all = {warp_max(own.inverted_min), warp_max(own.end), warp_sum(own.distinct_count)};
  if (lane_index() != 0) return;
  atomic_max(&arguments.summary->inverted_min, all.inverted_min);
  atomic_max(&arguments.summary->end, all.end);
  atomic_add(&arguments.summary->distinct_count, all.distinct_count);
}

TIERCEL_KERNEL(rehash_groups, kBlockThreads, RehashArguments) {
  const GroupTableView& to = arguments.to;
  const UInt32 slot_words = arguments.slot_words;
  for_each_index(arguments.from.capacity, [&](UInt64 old_slot) {
    const UInt64* words = arguments.from.slots + old_slot * slot_words;
    if (words[0] == 0) return;
    UInt64 slot = first_slot(to, words[0]);
    while (atomic_compare_exchange(to.slots + slot * slot_words, 0, words[0]) != 0)
      slot = (slot + 1) & (to.capacity - 1);
    for (UInt32 i = 1; i < slot_words; ++i) to.slots[slot * slot_words + i] = words[i];
  });
}

// Text leaves the device end to end: its sizes, their prefix sums, and then its bytes.

TIERCEL_KERNEL(measure_text, kBlockThreads, TextArguments) {
  const auto* texts = static_cast<const TextView*>(arguments.texts);
  for_each_index(arguments.count + 1,
                 [&](UInt64 row) { arguments.offsets[row] = row < arguments.count ? texts[row].size : 0; });
}

TIERCEL_KERNEL(gather_text, kBlockThreads, TextArguments) {
  for_each_index(arguments.count, [&](UInt64 row) {
    const TextView text = static_cast<const TextView*>(arguments.texts)[row];
    char* target = arguments.bytes + arguments.offsets[row];
    for (UInt32 i = 0; i < text.size; ++i) target[i] = static_cast<char>(byte_at(text, i));
  });
}

TIERCEL_KERNEL(strided_minima, kBlockThreads, MinimaArguments) {
  UInt64 inverted = 0;
  for_each_index(arguments.count, [&](UInt64 i) {
    if (~arguments.words[i] > inverted) inverted = ~arguments.words[i];
  });
  atomic_max(arguments.inverted_minima + grid_thread_index() % arguments.group_count, inverted);
}

}  // namespace tiercel::gpu
