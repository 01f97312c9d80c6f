// The nodes of an ExpressionBounds. Each works out the bounds of one operation from those of its operands.
#pragma once

#include <memory>
#include <vector>

#include "execution/scan/expression_bounds.h"
#include "functions/scalar_function.h"

namespace tiercel {

// One pass over some zones.
struct BoundsFrame {
  std::span<const ZoneBounds* const> columns;
  std::size_t zone_count;
  Arena& arena;  // Holds the text of the results.
  std::vector<ZoneOutcome*>& spare_arrays;
  mutable std::size_t array_count = 0;  // Spare or lent.
};

class BoundsNode {
 public:
  virtual ~BoundsNode() = default;
  virtual void flow(const BoundsFrame& frame, ZoneOutcome* results) = 0;
};
using BoundsNodePtr = std::unique_ptr<BoundsNode>;
using BoundsNodes = std::vector<BoundsNodePtr>;

// An operand's outcomes. The array then goes to the next operand, so a long OR needs no more memory than a short one.
class OperandOutcomes {
 public:
  OperandOutcomes(BoundsNode& operand, const BoundsFrame& frame);
  OperandOutcomes(const OperandOutcomes&) = delete;
  ~OperandOutcomes() { frame_.spare_arrays.push_back(outcomes_); }

  const ZoneOutcome& operator[](std::size_t zone) const { return outcomes_[zone]; }

 private:
  const BoundsFrame& frame_;
  ZoneOutcome* outcomes_;
};

BoundsNodePtr make_column_bounds(std::size_t position);
BoundsNodePtr make_fixed_bounds(const ZoneOutcome& outcome);
BoundsNodePtr make_comparison_bounds(Comparison comparison, Lane lane, BoundsNodePtr left, BoundsNodePtr right);
// What a value that is no key gives: FALSE, or NULL if the list has a NULL.
enum class Unlisted : std::uint8_t { kFalse, kNull };
BoundsNodePtr make_list_bounds(BoundsNodePtr needle, Lane lane, std::shared_ptr<const KeyList> keys, Unlisted unlisted);
BoundsNodePtr make_text_filter_bounds(BoundsNodePtr text, ColumnFilter filter);
// kIsNull, kNot, kAnd or kOr.
BoundsNodePtr make_logic_bounds(ExpressionKind kind, BoundsNodes operands);
BoundsNodePtr make_coalesce_bounds(Lane lane, BoundsNodes operands);
// Its operands are as those of kCase.
BoundsNodePtr make_case_bounds(Lane lane, BoundsNodes operands);
// abs(), of a number of this type.
BoundsNodePtr make_magnitude_bounds(const Type& type, BoundsNodePtr number);

// A call or a cast that gives NULL for NULL. `operands` has a null for each constant. `fallback` holds for any zone.
BoundsNodePtr make_call_bounds(const Expression& call, CallSite site, BoundsNodes operands, const ZoneOutcome& fallback,
                               const EvaluationContext& context);

}  // namespace tiercel
