// The arguments of the kernels in fixed_kernels.h. Both sides share this header; the pointers are device addresses.
#pragma once

#include "gpu/device/pipeline_arguments.h"

namespace tiercel::gpu {

// Each warp takes `chunk_size` consecutive values.
struct PrefixSumArguments {
  UInt64* values;
  UInt64 count;
  UInt64 chunk_size;
  UInt64* chunk_sums;  // Null if there is one chunk.
  bool ranks_bits;     // The values are JoinIndexView::ranked_bits.
};

struct IndexSummary {
  UInt32 has_null_key;
  UInt32 has_duplicates;
  UInt32 is_unordered;
};

struct IndexArguments {
  JoinIndexView index;
  const UInt64* keys;  // Of each build row.
  IndexSummary* summary;
  UInt64* ranks;  // Of each row among those with its key. Null if they are not needed.
  UInt64 id_count;
};

struct KeySetSummary {
  UInt64 inverted_min;
  UInt64 end;  // Past the greatest key.
  UInt64 distinct_count;
};

struct KeySetArguments {
  const UInt64* keys;
  UInt64 count;
  UInt32* bits;  // May be null.
  KeySetSummary* summary;
};

struct RehashArguments {
  GroupTableView from;
  GroupTableView to;
  UInt32 slot_words;
};

struct TextArguments {
  const void* texts;  // TextViews.
  UInt64 count;
  UInt64* offsets;
  char* bytes;
};

// minima[g] is the least of words g, g + group_count, and so on. It is kept inverted, so that it can start as zero.
struct MinimaArguments {
  const UInt64* words;
  UInt64 count;
  UInt64* inverted_minima;
  UInt64 group_count;  // It divides the number of threads.
};

}  // namespace tiercel::gpu
