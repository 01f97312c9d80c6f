// One worker's tests of a scan's conditions.
//
// It times each condition and counts the rows that it removes, runs first the ones that remove a row most cheaply, and
// sets aside, for longer each time, a join's filter that removes few.
#pragma once

#include <span>

#include "execution/scan/expression_bounds.h"
#include "execution/scan/scan_conditions.h"

namespace tiercel {

// What one condition has done, for EXPLAIN ANALYZE.
struct ConditionCounts {
  std::uint64_t tested_rows = 0;
  std::uint64_t removed_rows = 0;
};

class MorselFilter {
 public:
  MorselFilter(std::span<const ScanCondition> conditions, MorselReader& reader, const QueryContext& context);
  ~MorselFilter();

  // Judges a morsel by its bounds, and notes the conditions that they leave open. Returns false if no row can pass.
  bool judge(std::size_t morsel);
  // Tests those on the same morsel, which the reader has opened. Returns a mask that lasts until the next call, or null
  // if every row passes.
  const std::uint64_t* run(std::size_t row_count);

  ConditionCounts counts(std::size_t condition) const;

 private:
  struct Step;

  void follow_condition(Step& step);
  ZoneOutcome judge_by_bounds(Step& step);
  void compile(Step& step);
  void select_all(std::size_t row_count);
  void run_step(Step& step, std::size_t row_count, std::size_t live_count);
  std::size_t set_aside_decided_blocks(Step& step, std::size_t row_count);
  void test_blocks(Step& step, std::size_t row_count);
  void test_survivors(Step& step, std::size_t row_count);
  void test_rows(Step& step, const RowSelection& selection, std::uint64_t* mask);
  void reorder();

  MorselReader& reader_;
  const QueryContext& context_;
  bool use_zone_maps_;
  bool use_blocks_;
  bool use_dictionaries_;
  bool adaptive_;
  std::size_t morsel_ = 0;
  std::vector<Step> steps_;
  std::vector<Step*> order_;
  Buffer mask_;
  std::vector<std::uint64_t> passed_;  // The rows that block bounds pass, while a step tests the others.
  Batch batch_;
  Arena arena_;
};

}  // namespace tiercel
