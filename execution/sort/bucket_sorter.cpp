#include "execution/sort/bucket_sorter.h"

#include <algorithm>

#include "execution/sort/sort_kernels.h"

namespace tiercel {

void BucketSorter::sort(std::span<std::uint64_t> words, SortKeys::Cursor cursor) {
  arena_.reset();
  auto* unsorted = arena_.allocate<std::uint64_t>(words.size());
  std::ranges::copy(words, unsorted);
  sort_distinct_words(unsorted, words.size(), words.data());
  cursor = keys_.next(cursor);
  if (keys_.at_end(cursor)) return;
  find_ties(words, runs_);
  break_ties(cursor);
  for (std::size_t segment = cursor.segment + 1; segment < postponed_.size(); ++segment) {
    runs_.swap(postponed_[segment]);
    break_ties({segment, 0});
  }
}

void BucketSorter::find_ties(Run sorted, std::vector<Run>& ties) const {
  for (std::size_t end = 1; end < sorted.size(); ++end) {
    if (!keys_.tie(sorted[end - 1], sorted[end])) continue;
    const std::size_t first = end - 1;
    while (end < sorted.size() && keys_.tie(sorted[first], sorted[end])) ++end;
    ties.push_back(sorted.subspan(first, end - first));
  }
}

// The rows of all runs are encoded together, so that their cache misses overlap however short the runs are.
void BucketSorter::sort_runs(SortKeys::Cursor cursor) {
  std::size_t row_count = 0;
  for (const Run& run : runs_) row_count += run.size();
  arena_.reset();
  auto* rows = arena_.allocate<RowIndex>(row_count);
  auto* words = arena_.allocate<std::uint64_t>(row_count);
  RowIndex* next_row = rows;
  for (const Run& run : runs_) {
    for (const std::uint64_t word : run) *next_row++ = keys_.row_of(word);
  }
  keys_.encode(cursor, rows, row_count, words, scratch_);
  for (const Run& run : runs_) {
    sort_distinct_words(words, run.size(), run.data());
    words += run.size();
  }
}

// Leaves runs_ empty.
void BucketSorter::break_ties(SortKeys::Cursor cursor) {
  while (!runs_.empty() && !keys_.at_end(cursor)) {
    context_.check_interrupt();
    sort_runs(cursor);
    cursor = keys_.next(cursor);
    if (keys_.at_end(cursor)) break;
    next_runs_.clear();
    for (const Run& run : runs_) find_ties(run, next_runs_);
    runs_.clear();
    for (const Run& run : next_runs_) {
      (keys_.rest_of_text_ties(cursor, run[0], run.subspan(1)) ? postponed_[cursor.segment + 1] : runs_).push_back(run);
    }
  }
  runs_.clear();
}

}  // namespace tiercel
