#include "execution/join/range_search.h"

#include <algorithm>

#include "expression/data_error.h"

namespace tiercel {
namespace {

ExprList left_operands(const JoinSpec& spec) {
  ExprList operands;
  for (const JoinInequality& inequality : spec.inequalities) operands.push_back(inequality.left);
  return operands;
}

}  // namespace

RangeSearch::RangeSearch(const JoinSpec& spec, const RangeIndex& index, QueryContext& context)
    : spec_(spec), index_(index), projector_(left_operands(spec), spec.probe_input, context) {}

bool RangeSearch::start(const Batch& probe, const KeyHits& hits, const RowIndex* hit_rows, bool only_nearest,
                        Arena& arena) {
  try {
    projector_.project(probe, operands_, arena);
  } catch (const Error& error) {
    if (spec_.kind == JoinKind::kAsOf || !is_data_error(error)) throw;
    return false;
  }
  auto* mask = arena.allocate<std::uint64_t>(mask_words(probe.row_count));
  fill_mask(mask, probe.row_count);
  bounds_.clear();
  for (std::size_t i = 0; i < operands_.columns.size(); ++i) {
    auto* bounds = arena.allocate<std::int64_t>(probe.row_count);
    index_.codes(i).encode_probe(operands_.columns[i], probe.row_count, bounds, mask, arena);
    bounds_.push_back(bounds);
  }

  Runs runs{0, arena.allocate<RowIndex>(hits.count), arena.allocate<RowIndex>(hits.count),
            arena.allocate<RowIndex>(hits.count)};
  for (std::size_t hit = 0; hit < hits.count; ++hit) {
    runs.probe_rows[runs.count] = hit_rows[hit];
    runs.begins[runs.count] = hits.firsts[hit];
    runs.ends[runs.count] = hits.firsts[hit] + (hits.lengths != nullptr ? hits.lengths[hit] : 1);
    runs.count += test_bit(mask, hit_rows[hit]) ? 1 : 0;
  }
  index_.narrow(runs, bounds_);
  runs_ = runs;
  only_nearest_ = only_nearest;
  next_run_ = unfinished_count_ = 0;
  round_limit_ = 1;
  return true;
}

std::size_t RangeSearch::next(const std::uint64_t* settled, RowIndex* probe_rows, RowIndex* positions) {
  if (only_nearest_) {
    std::copy_n(runs_.probe_rows, runs_.count, probe_rows);
    std::copy_n(runs_.begins, runs_.count, positions);
    return next_run_ = runs_.count;
  }
  if (next_run_ == runs_.count) {
    runs_.count = std::exchange(unfinished_count_, 0);
    next_run_ = 0;
    round_limit_ = std::min(2 * round_limit_, kBatchRows);
  }
  const std::size_t limit = settled != nullptr ? round_limit_ : kBatchRows;
  std::size_t count = 0;
  std::size_t run = next_run_;
  for (; run < runs_.count && count < kBatchRows; ++run) {
    if (settled != nullptr && test_bit(settled, runs_.probe_rows[run])) continue;
    count += take(run, std::min(limit, kBatchRows - count), probe_rows + count, positions + count);
    if (runs_.begins[run] == runs_.ends[run]) continue;
    if (settled == nullptr) break;
    runs_.probe_rows[unfinished_count_] = runs_.probe_rows[run];
    runs_.begins[unfinished_count_] = runs_.begins[run];
    runs_.ends[unfinished_count_++] = runs_.ends[run];
  }
  next_run_ = run;
  return count;
}

inline std::size_t RangeSearch::take(std::size_t run, std::size_t limit, RowIndex* probe_rows, RowIndex* positions) {
  const RowIndex probe_row = runs_.probe_rows[run];
  const RowIndex end = runs_.ends[run];
  RowIndex position = runs_.begins[run];
  std::size_t count = 0;
  if (index_.has_gaps()) {
    for (; count < limit && position < end; ++count, ++position) {
      probe_rows[count] = probe_row;
      positions[count] = position = index_.next_match(position, bounds_[1][probe_row]);
    }
  } else {
    for (const std::size_t taken = std::min<std::size_t>(limit, end - position); count < taken; ++count) {
      probe_rows[count] = probe_row;
      positions[count] = position++;
    }
  }
  runs_.begins[run] = position;
  return count;
}

}  // namespace tiercel
