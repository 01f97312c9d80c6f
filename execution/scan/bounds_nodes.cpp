#include "execution/scan/bounds_nodes.h"

#include <algorithm>
#include <cmath>

#include "common/system.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

using enum ZoneEnd;

class ColumnBounds final : public BoundsNode {
 public:
  explicit ColumnBounds(std::size_t position) : position_(position) {}
  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    for (std::size_t zone = 0; zone < frame.zone_count; ++zone) results[zone] = {frame.columns[position_][zone]};
  }

 private:
  std::size_t position_;
};

class FixedBounds final : public BoundsNode {
 public:
  explicit FixedBounds(const ZoneOutcome& outcome) : outcome_(outcome) {}
  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    std::fill_n(results, frame.zone_count, outcome_);
  }

 private:
  ZoneOutcome outcome_;
};

// Which orders a value of one zone can have to a value of the other.
struct Orders {
  bool less = true;
  bool equal = true;
  bool greater = true;

  Orders(Lane lane, const ZoneBounds& a, const ZoneBounds& b) {
    if (!a.may_have_value || !b.may_have_value) {
      less = equal = greater = false;
    } else if (a.is_bounded && b.is_bounded) {
      const int least = compare_ends(lane, a, kLeast, b, kGreatest);
      const int greatest = compare_ends(lane, a, kGreatest, b, kLeast);
      less = least < 0;
      equal = least <= 0 && greatest >= 0;
      greater = greatest > 0;
    }
  }
};

bool can_hold(Comparison comparison, const Orders& orders, const ZoneBounds& a, const ZoneBounds& b) {
  switch (comparison) {
    case Comparison::kEqual:
      return orders.equal;
    case Comparison::kNotEqual:
      return orders.less || orders.greater;
    case Comparison::kLess:
      return orders.less;
    case Comparison::kLessEqual:
      return orders.less || orders.equal;
    case Comparison::kGreater:
      return orders.greater;
    case Comparison::kGreaterEqual:
      return orders.greater || orders.equal;
    case Comparison::kNotDistinct:
      return orders.equal || (a.may_have_null && b.may_have_null);
    default:
      return orders.less || orders.greater || (a.may_have_null && b.may_have_value) ||
             (a.may_have_value && b.may_have_null);
  }
}

class ComparisonBounds final : public BoundsNode {
 public:
  ComparisonBounds(Comparison comparison, Lane lane, BoundsNodePtr left, BoundsNodePtr right)
      : comparison_(comparison), lane_(lane), left_(std::move(left)), right_(std::move(right)) {}

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    const OperandOutcomes left(*left_, frame);
    const OperandOutcomes right(*right_, frame);
    const Comparison opposite = negate(comparison_);
    for (std::size_t zone = 0; zone < frame.zone_count; ++zone) {
      const ZoneBounds& a = left[zone].values;
      const ZoneBounds& b = right[zone].values;
      const Orders orders(lane_, a, b);
      const Truths truths = {can_hold(comparison_, orders, a, b), can_hold(opposite, orders, a, b),
                             comparison_ < Comparison::kNotDistinct && (a.may_have_null || b.may_have_null)};
      results[zone] = {truths.bounds(), left[zone].may_fail || right[zone].may_fail};
    }
  }

 private:
  Comparison comparison_;
  Lane lane_;
  BoundsNodePtr left_;
  BoundsNodePtr right_;
};

// A condition on one operand, given as a function from that one's bounds to Truths.
template <typename Test>
class TestBounds final : public BoundsNode {
 public:
  TestBounds(BoundsNodePtr operand, Test test) : operand_(std::move(operand)), test_(std::move(test)) {}

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    check_stack_space();
    operand_->flow(frame, results);
    for (ZoneOutcome& result : std::span(results, frame.zone_count)) result.values = test_(result.values).bounds();
  }

 private:
  BoundsNodePtr operand_;
  Test test_;
};

template <typename Test>
BoundsNodePtr make_test(BoundsNodePtr operand, Test test) {
  return std::make_unique<TestBounds<Test>>(std::move(operand), std::move(test));
}

Truths negation(const Truths& truths) { return {truths.can_be_false, truths.can_be_true, truths.can_be_null}; }

// An OR is the negation of an AND of negations.
class ConnectiveBounds final : public BoundsNode {
 public:
  ConnectiveBounds(bool is_or, BoundsNodes operands) : is_or_(is_or), operands_(std::move(operands)) {}

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    std::fill_n(results, frame.zone_count, ZoneOutcome{Truths{!is_or_, is_or_, false}.bounds()});
    for (const BoundsNodePtr& operand : operands_) {
      const OperandOutcomes next(*operand, frame);
      for (std::size_t zone = 0; zone < frame.zone_count; ++zone) add(results[zone], next[zone]);
    }
  }

 private:
  Truths as_conjunct(const Truths& truths) const { return is_or_ ? negation(truths) : truths; }

  void add(ZoneOutcome& result, const ZoneOutcome& operand) const {
    const Truths a = as_conjunct(Truths::of(result.values));
    const Truths b = as_conjunct(Truths::of(operand.values));
    if (!a.can_be_true && !a.can_be_null) return;  // No row reaches the operand.
    const Truths both = {a.can_be_true && b.can_be_true, a.can_be_false || b.can_be_false,
                         b.can_be_null || (a.can_be_null && b.can_be_true)};
    result = {as_conjunct(both).bounds(), result.may_fail || operand.may_fail};
  }

  bool is_or_;
  BoundsNodes operands_;
};

class CoalesceBounds final : public BoundsNode {
 public:
  CoalesceBounds(Lane lane, BoundsNodes operands) : lane_(lane), operands_(std::move(operands)) {}

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    std::fill_n(results, frame.zone_count, ZoneOutcome{{.may_have_value = false}});
    for (const BoundsNodePtr& operand : operands_) {
      const OperandOutcomes next(*operand, frame);
      for (std::size_t zone = 0; zone < frame.zone_count; ++zone) {
        ZoneOutcome& result = results[zone];
        if (!result.values.may_have_null) continue;
        widen(lane_, result.values, next[zone].values);
        result.values.may_have_null = next[zone].values.may_have_null;
        result.may_fail = result.may_fail || next[zone].may_fail;
      }
    }
  }

 private:
  Lane lane_;
  BoundsNodes operands_;
};

class CaseBounds final : public BoundsNode {
 public:
  CaseBounds(Lane lane, BoundsNodes operands) : lane_(lane), operands_(std::move(operands)) {
    operands_.insert(operands_.end() - 1, make_fixed_bounds({Truths{true, false, false}.bounds()}));  // Before ELSE.
  }

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    std::fill_n(results, frame.zone_count, ZoneOutcome{{.may_have_null = false, .may_have_value = false}});
    auto* is_decided = frame.arena.allocate_zeroed<bool>(frame.zone_count);
    for (std::size_t i = 0; i < operands_.size(); i += 2) {
      const OperandOutcomes when(*operands_[i], frame);
      const OperandOutcomes then(*operands_[i + 1], frame);
      for (std::size_t zone = 0; zone < frame.zone_count; ++zone) {
        if (is_decided[zone]) continue;
        const ZoneVerdict verdict = when[zone].verdict();
        if (verdict == ZoneVerdict::kNoRow) continue;
        is_decided[zone] = verdict == ZoneVerdict::kEveryRow;
        widen(lane_, results[zone].values, then[zone].values);
        results[zone].may_fail |= when[zone].may_fail || then[zone].may_fail;
      }
    }
  }

 private:
  Lane lane_;
  BoundsNodes operands_;
};

class MagnitudeBounds final : public BoundsNode {
 public:
  MagnitudeBounds(Type type, BoundsNodePtr number) : type_(std::move(type)), number_(std::move(number)) {}

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    check_stack_space();
    number_->flow(frame, results);
    for (ZoneOutcome& result : std::span(results, frame.zone_count)) {
      const ZoneBounds number = result.values;
      ZoneBounds& zone = result.values;
      zone = {.may_have_null = number.may_have_null, .may_have_value = number.may_have_value};
      if (!number.may_have_value) continue;
      if (type_.is_floating()) {
        zone.is_bounded = number.is_bounded && !std::isnan(number.floats.max);
        if (zone.is_bounded) zone.floats = magnitudes(number.floats);
      } else {
        zone.is_bounded = number.is_bounded && number.integers.min >= -type_.range().max;
        if (zone.is_bounded) zone.integers = magnitudes(number.integers);
        result.may_fail |= !zone.is_bounded;
      }
    }
  }

 private:
  template <typename Range>
  static Range magnitudes(const Range& range) {
    if (range.min >= 0) return range;
    return {range.max < 0 ? -range.max : 0, std::max(-range.min, range.max)};
  }

  Type type_;
  BoundsNodePtr number_;
};

}  // namespace

OperandOutcomes::OperandOutcomes(BoundsNode& operand, const BoundsFrame& frame) : frame_(frame) {
  check_stack_space();
  if (frame.spare_arrays.empty()) {
    frame.spare_arrays.reserve(++frame.array_count);  // So that giving back cannot fail.
    frame.spare_arrays.push_back(frame.arena.allocate<ZoneOutcome>(frame.zone_count));
  }
  outcomes_ = frame.spare_arrays.back();
  frame.spare_arrays.pop_back();
  operand.flow(frame, outcomes_);
}

BoundsNodePtr make_column_bounds(std::size_t position) { return std::make_unique<ColumnBounds>(position); }
BoundsNodePtr make_fixed_bounds(const ZoneOutcome& outcome) { return std::make_unique<FixedBounds>(outcome); }

BoundsNodePtr make_comparison_bounds(Comparison comparison, Lane lane, BoundsNodePtr left, BoundsNodePtr right) {
  return std::make_unique<ComparisonBounds>(comparison, lane, std::move(left), std::move(right));
}

BoundsNodePtr make_list_bounds(BoundsNodePtr needle, Lane lane, std::shared_ptr<const KeyList> keys,
                               Unlisted unlisted) {
  return make_test(std::move(needle), [lane, keys = std::move(keys), unlisted](const ZoneBounds& zone) {
    const bool may_hit = zone.may_have_value && (!zone.is_bounded || keys->meets(zone));
    const bool may_miss = zone.may_have_value && !(may_hit && has_one_value(lane, zone));
    return Truths{may_hit, may_miss && unlisted == Unlisted::kFalse,
                  zone.may_have_null || (may_miss && unlisted == Unlisted::kNull)};
  });
}

BoundsNodePtr make_text_filter_bounds(BoundsNodePtr text, ColumnFilter filter) {
  return make_test(std::move(text), [filter = std::move(filter)](const ZoneBounds& zone) {
    if (!zone.may_have_value || !zone.is_bounded) return Truths{zone.may_have_value, zone.may_have_value, true};
    const ZoneVerdict verdict = judge_text(filter, zone.min_text, zone.max_text);
    return Truths{verdict != ZoneVerdict::kNoRow, verdict != ZoneVerdict::kEveryRow, zone.may_have_null};
  });
}

BoundsNodePtr make_logic_bounds(ExpressionKind kind, BoundsNodes operands) {
  if (kind == ExpressionKind::kIsNull) {
    return make_test(std::move(operands[0]),
                     [](const ZoneBounds& zone) { return Truths{zone.may_have_null, zone.may_have_value, false}; });
  }
  if (kind == ExpressionKind::kNot) {
    return make_test(std::move(operands[0]), [](const ZoneBounds& zone) { return negation(Truths::of(zone)); });
  }
  return std::make_unique<ConnectiveBounds>(kind == ExpressionKind::kOr, std::move(operands));
}

BoundsNodePtr make_case_bounds(Lane lane, BoundsNodes operands) {
  return std::make_unique<CaseBounds>(lane, std::move(operands));
}

BoundsNodePtr make_magnitude_bounds(const Type& type, BoundsNodePtr number) {
  return std::make_unique<MagnitudeBounds>(type, std::move(number));
}

BoundsNodePtr make_coalesce_bounds(Lane lane, BoundsNodes operands) {
  return std::make_unique<CoalesceBounds>(lane, std::move(operands));
}

}  // namespace tiercel
