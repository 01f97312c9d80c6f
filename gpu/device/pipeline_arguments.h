// What the host tells a pipeline's kernel, and what it hears back. Both sides share this header; the pointers are
// device addresses.
//
// A launch covers consecutive *positions*, kTileRows to a tile. A warp takes one *unit* of them at a time: a tile, or
// in a small launch a part of one.
#pragma once

#include "gpu/device/segment_view.h"

namespace tiercel::gpu {

using core::Int64;
using core::UInt32;
using core::UInt64;

inline constexpr UInt32 kBlockThreads = 256;
// The positions that a warp sieves at once, and so the smallest unit.
inline constexpr UInt32 kStepRows = 256;

// A key is one word below 2^63: its packed values where they fit, and otherwise their hash. This one matches nothing.
inline constexpr UInt64 kNoKey = ~UInt64{0};
inline constexpr UInt32 kKeyBits = 63;

// What becomes of a row. With any but the first, it has had no effect on the sink.
enum class Verdict : UInt32 {
  kKept,
  kFiltered,
  kDeferred,     // It waits for an answer from the CPU.
  kRetry,        // The group table had no room.
  kSecondMatch,  // In a scalar subquery. This and the next end the work of the device.
  kHugeAddend,   // A sum might overflow.
};

struct LaunchStatus {
  UInt64 deferred_rows;
  UInt64 retried_rows;
  UInt64 question_count;  // May exceed the capacity; the rest are asked again.
  UInt32 table_is_full;
  Verdict fatal;
};

// An operation that the device could not do: which one, and the bits of its operands.
inline constexpr UInt32 kQuestionOperands = 2;
struct Question {
  UInt64 words[1 + 2 * kQuestionOperands];
};

constexpr bool operator<(const Question& a, const Question& b) {
  UInt32 i = 0;
  while (i < 2 * kQuestionOperands && a.words[i] == b.words[i]) ++i;
  return a.words[i] < b.words[i];
}

struct Answer {
  Question question;
  UInt64 low;
  UInt64 high;
};

struct DeferralView {
  Question* questions;
  UInt64 question_capacity;
  const Answer* answers;  // In the order of their questions.
  UInt64 answer_count;
  UInt64 forced_period;  // For tests: positions that are a multiple of it are deferred.
};

// A first pass finds the rows that are kept. Later ones write those whose place in the output lies in a window.
struct RowOutputView {
  UInt32* kept;     // A bit for each position.
  UInt64* offsets;  // For each unit and one more. The first pass counts here, and a prefix sum follows.
  UInt64 window_first;
  UInt64 window_rows;  // 0 in the first pass.
};

// Slots of equal size, all zero while empty. A direct table's slot is the key. A hashed one's starts with a tag, and
// goes on with the key's values if its word is a hash. The states come last.
struct GroupTableView {
  UInt64* slots;
  UInt64 capacity;   // A power of two, if hashed.
  UInt64 hash_mask;  // All ones, but for tests.
  UInt64 max_probes;
  // Each block adds up the states of this many slots in shared memory, in copies that its lanes take in turn.
  UInt32 cache_lines;  // Both are powers of two.
  UInt32 cache_copies;
};

// From a key to the build rows that have it. A key that is present has an *id*: its rank, or its slot.
struct JoinIndexView {
  UInt64* ranked_bits;  // If dense: for each 32 keys a bit each, below the number of keys before them.
  UInt64* slots;        // Otherwise: keys, or kNoKey.
  UInt64 size;          // The number of possible keys, or of slots.
  UInt64 hash_mask;
  UInt64* starts;  // Of each id's candidates, and one more. Null if candidate i is the only one of id i.
  UInt64* rows;    // Of each candidate. Null if candidate i is row i.
  unsigned char* matched;
  UInt64 row_count;
  bool has_null_key;
};

// The values of one join key, for a scan. All lie in [min, max].
struct KeySetView {
  const UInt32* bits;  // From `base` on. Null where testing is not worth it.
  Int64 base;
  Int64 min;
  Int64 max;
};

inline constexpr UInt32 kParameterBytes = 3584;

struct PipelineArguments {
  UInt64 first_tile;
  UInt64 position_count;
  UInt32 unit_rows;
  const UInt32* selection;  // If set, only these positions are read, and they are not sieved again.
  UInt32* stalled;          // Receives the positions that were deferred or must be retried.
  LaunchStatus* status;
  UInt64* rows_read;  // Grows by those that bounds did not rule out.
  DeferralView deferral;
  RowOutputView output;
  GroupTableView groups;
  // Literals and addresses, where the generator put them.
  alignas(16) unsigned char parameters[kParameterBytes];
};

}  // namespace tiercel::gpu
