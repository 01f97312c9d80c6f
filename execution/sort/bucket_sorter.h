// Finishes the sort of a cache-sized stretch of words on one thread.
#pragma once

#include "execution/sort/sort_keys.h"

namespace tiercel {

class BucketSorter {
 public:
  BucketSorter(const SortKeys& keys, QueryContext& context)
      : keys_(keys),
        context_(context),
        arena_(context.memory),
        scratch_(context.memory),
        postponed_(keys.segment_count() + 1) {}

  // Puts words that were encoded at `cursor` into the order of their rows. Only their row bits keep a meaning.
  void sort(std::span<std::uint64_t> words, SortKeys::Cursor cursor);

 private:
  // Neighbouring words whose rows tie so far.
  using Run = std::span<std::uint64_t>;

  void find_ties(Run sorted, std::vector<Run>& ties) const;
  void sort_runs(SortKeys::Cursor cursor);
  void break_ties(SortKeys::Cursor cursor);

  const SortKeys& keys_;
  QueryContext& context_;
  Arena arena_;
  Arena scratch_;
  std::vector<Run> runs_;
  std::vector<Run> next_runs_;
  std::vector<std::vector<Run>> postponed_;  // The runs that skipped to the start of each segment.
};

}  // namespace tiercel
