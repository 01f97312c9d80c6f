// Chooses which row groups of a sorted table to merge, from their KeySpans alone.
//
// Row groups are dealt into *runs* in which none overlaps another, the densest first, and a lookup reads one row group
// of each run. A row group is merged with those that it overlaps in a denser run once they have at most kRunRatio times
// its rows. So each run is several times as dense as the next, the runs are logarithmically few, and a row is rewritten
// a few times in each. Only overlapping row groups ever move, and a merge takes a handful, however long the runs are.
//
// Row groups that only touch, at one key, do not overlap. The row groups that one sort has put along a hilbert() curve
// have no spans of their own, and are merged together or not at all.
#pragma once

#include <vector>

#include "storage/key_span.h"

namespace tiercel {

struct SurveyedGroup {
  std::shared_ptr<const KeySpan> span;  // Null leaves the row group out.
  std::uint64_t row_count = 0;
  bool is_large = false;  // Storage will not join it with its neighbours.
};

struct MergePolicy {
  bool has_curve = false;
  // For CHECKPOINT: leave at most four runs, and no row group unsorted.
  bool finishes = false;
  // A merge that has two parts takes no more beyond this many rows.
  std::uint64_t merge_rows = 0;
  // One that would have more than this is left for later.
  std::uint64_t max_rows = 0;
};

struct Merge {
  std::vector<std::size_t> groups;  // Ascending. There may be just one, to be sorted.
  std::uint64_t row_count = 0;
};

// No two merges share a row group.
std::vector<Merge> plan_merges(std::span<const SurveyedGroup> groups, const MergePolicy& policy);

}  // namespace tiercel
