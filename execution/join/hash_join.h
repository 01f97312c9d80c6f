// The operator for a Join node: a sink for its right input, then a stage for its left.
//
//   build_rows     workers copy the right input locally, and the copies are joined into columns in parallel
//   key_encoder    turns each row's keys into one word
//   key_index      finds the build rows of a word: dense_index or hash_index, chosen after the keys are seen
//   range_index    sorts the rows of each word, if there are inequalities to search for
//   filter_builder sends the keys ahead to scans
//   matcher        yields the matching pairs of a probe batch
//   probe          turns pairs into the rows that the kind of join wants
//   spilled_join   takes over the rows of a build side that does not fit in memory
//
// A join without keys is the same machinery with an index in which every row matches.
#pragma once

#include "execution/join/filter_builder.h"
#include "execution/operator.h"

namespace tiercel {

class HashJoin : public Sink, public Stage {
 public:
  // For kinds that yield build rows by whether they matched: those rows, once every probe has run. Otherwise null.
  virtual Source* build_row_source() = 0;
  // For a join that can spill: the rows that it has put off, after those above. Otherwise null.
  virtual Source* spilled_row_source() = 0;
  // After finish(): no probe row can yield anything.
  virtual bool passes_no_row() const = 0;
};

// finish() adds to `filters` those that `demands` asks of this join.
std::unique_ptr<HashJoin> make_hash_join(const PlanNode& node, const FilterDemands& demands, JoinFilters& filters,
                                         bool can_spill, QueryContext& context);

}  // namespace tiercel
