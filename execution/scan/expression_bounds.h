// What an expression can be in a zone, from the bounds of its columns there.
//
// Bounds flow through comparisons, IN, IS NULL, LIKE, AND, OR, NOT, COALESCE, CASE, abs(), and calls and casts that are
// monotone. Of anything else only the facts are known. An outcome is always true of the zone, and working it out raises
// no error that a value causes. Each thread makes its own.
#pragma once

#include <memory>
#include <span>

#include "execution/scan/key_list.h"
#include "expression/evaluator.h"
#include "plan/plan.h"

namespace tiercel {

// What a condition can be.
struct Truths {
  bool can_be_true;
  bool can_be_false;
  bool can_be_null;

  static Truths of(const ZoneBounds& zone) {
    return {zone.may_have_value && (!zone.is_bounded || zone.integers.max >= 1),
            zone.may_have_value && (!zone.is_bounded || zone.integers.min <= 0), zone.may_have_null};
  }
  ZoneBounds bounds() const {
    return {.may_have_null = can_be_null,
            .may_have_value = can_be_true || can_be_false,
            .is_bounded = true,
            .integers = {can_be_false ? 0 : 1, can_be_true ? 1 : 0}};
  }
};

struct ZoneOutcome {
  ZoneBounds values;
  bool may_fail = false;

  // Of a condition. Where a row may fail, the rows must be tested.
  ZoneVerdict verdict() const {
    const Truths truths = Truths::of(values);
    if (may_fail) return ZoneVerdict::kSomeRows;
    if (!truths.can_be_true) return ZoneVerdict::kNoRow;
    return truths.can_be_false || truths.can_be_null ? ZoneVerdict::kSomeRows : ZoneVerdict::kEveryRow;
  }
};

class BoundsNode;

class ExpressionBounds {
 public:
  // Zones go through in batches of at most this many, which stay in the nearest caches.
  static constexpr std::size_t kBatchZones = 64;

  // `columns` has all that the expression uses. A volatile one may be anything, and may fail.
  ExpressionBounds(ExprPtr expression, std::span<const ScanColumn> columns, const EvaluationContext& context);
  // Of the condition that the column has one of the keys.
  ExpressionBounds(std::shared_ptr<const KeyList> keys, ScanColumn column, const EvaluationContext& context);
  ExpressionBounds(ExpressionBounds&&) noexcept;
  ~ExpressionBounds();

  // Calls visit(i, outcome) for each morsels[i]. The outcome's text lasts only as long as that call.
  void for_each_morsel(MorselReader& reader, std::span<const std::size_t> morsels,
                       FunctionRef<void(std::size_t, const ZoneOutcome&)> visit);
  // The same for the blocks of the open morsel. Returns false, and visits none, if no column has bounds for them.
  bool for_each_block(MorselReader& reader, std::size_t morsel, std::size_t block_count,
                      FunctionRef<void(std::size_t, const ZoneOutcome&)> visit);

 private:
  void flow(std::size_t first, std::size_t count, std::size_t first_index,
            FunctionRef<void(std::size_t, const ZoneOutcome&)> visit);

  ExprPtr expression_;
  std::vector<std::size_t> columns_;  // As the source numbers them.
  std::unique_ptr<BoundsNode> root_;
  std::vector<std::vector<ZoneBounds>> inputs_;  // For each of columns_.
  std::vector<const ZoneBounds*> batch_;
  std::vector<ZoneOutcome*> spare_arrays_;
  Arena arena_;
};

}  // namespace tiercel
