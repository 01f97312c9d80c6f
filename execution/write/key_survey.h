// Measures the KeySpan of some rows of a sorted table. One thread uses it at a time.
//
// Positions on two curves do not compare, so a span ends before the first hilbert(), and covers all that may follow.
#pragma once

#include "expression/evaluator.h"
#include "plan/row_rules.h"
#include "storage/key_span.h"

namespace tiercel {

class KeySurvey {
 public:
  // The rules outlive it.
  KeySurvey(const RowRules& rules, MemoryPool& memory, const Optimizations& optimizations);

  // Takes the next 1 to kBatchRows rows. `read` gives one of the table's columns.
  void add(std::size_t row_count, FunctionRef<Vector(std::size_t column, Arena&)> read);
  // After an add().
  KeySpan finish();

 private:
  std::string encode(RowIndex row) const;
  RowIndex find_extreme(int sign);
  bool is_in_order();

  const RowRules& rules_;
  std::span<const SortRule> keys_;  // Those before any curve.
  ColumnList columns_;
  Evaluator evaluator_;
  Arena arena_;
  Batch values_;  // Of keys_, flat.
  std::optional<KeySpan> span_;
};

}  // namespace tiercel
