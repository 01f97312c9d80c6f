// One worker's walk over the positions of a RangeIndex that meet the inequalities of a probe batch.
#pragma once

#include "execution/join/range_index.h"
#include "execution/projector.h"

namespace tiercel {

class RangeSearch {
 public:
  RangeSearch(const JoinSpec& spec, const RangeIndex& index, QueryContext& context);

  // `hit_rows` are the probe rows of `hits`. False if an operand failed on some row, and the join has a way of
  // testing pairs that fails only if one reaches it.
  bool start(const Batch& probe, const KeyHits& hits, const RowIndex* hit_rows, bool only_nearest, Arena& arena);
  bool is_done() const { return next_run_ == runs_.count && unfinished_count_ == 0; }

  // Writes up to kBatchRows pairs, each row's nearest first, and returns how many, which may be none. With `settled`,
  // it works in rounds that take one candidate of each row, then two, then four, until the row's bit is set there.
  std::size_t next(const std::uint64_t* settled, RowIndex* probe_rows, RowIndex* positions);

 private:
  std::size_t take(std::size_t run, std::size_t limit, RowIndex* probe_rows, RowIndex* positions);

  const JoinSpec& spec_;
  const RangeIndex& index_;
  Projector projector_;
  Batch operands_;
  std::vector<const std::int64_t*> bounds_;

  Runs runs_;
  bool only_nearest_ = false;
  std::size_t next_run_ = 0;
  std::size_t unfinished_count_ = 0;  // The runs of the next round, which are moved to the front.
  std::size_t round_limit_ = 1;
};

}  // namespace tiercel
