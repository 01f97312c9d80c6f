// Builds the sets of keys that a join sends ahead to scans.
#pragma once

#include "execution/join/key_column.h"
#include "execution/scan/join_filter.h"

namespace tiercel {

// What the scans that want one filter are like.
struct FilterDemand {
  double scanned_rows = 0;
  bool ascending = false;  // Some scan will test its keys in order, so a bitmap of any size stays in cache.

  void add(const Scan& scan, ColumnId column);
};
using FilterDemands = std::unordered_map<JoinFilterId, FilterDemand>;

// Whether a bitmap over the keys' range is likely to beat hashing, for the rows that `demand` says will test it.
bool prefers_bitmap(const KeyColumn& keys, const FilterDemand& demand, const QueryContext& context);

// For keys without NULLs, in a lane of up to 64 bits.
KeyBitmap build_key_bitmap(const KeyColumn& keys, Arena& arena, const QueryContext& context);

// The best filter for keys of any type and without NULLs, of which at most `distinct_count` differ. `surveyed` is
// their survey if one has been made.
std::optional<ColumnFilter> build_key_filter(Vector keys, std::size_t row_count, std::size_t distinct_count,
                                             const KeyColumn* surveyed, const FilterDemand& demand, Arena& arena,
                                             const QueryContext& context);

}  // namespace tiercel
