// The bounds of a call, which the evaluator finds by making the call on the bounds of its arguments.
//
// That is right for an argument that has one value in a zone, and for one in which the function has a Trend. If the
// call succeeds at both corners then no row between them fails, so the zone is also known to raise no error.
#include <algorithm>
#include <cmath>
#include <deque>

#include "execution/scan/bounds_nodes.h"
#include "functions/trends.h"
#include "types/text.h"
#include "types/vector_ops.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

using enum ZoneEnd;

// Functions treat infinities and NaN apart, and may misread a bound that was cut within a character.
bool has_ordinary_ends(const Type& type, const ZoneBounds& zone) {
  if (type.is_floating()) return std::isfinite(zone.floats.min) && std::isfinite(zone.floats.max);
  if (type.is_string()) return type == TypeId::kVarchar && is_valid_utf8(zone.min_text) && is_valid_utf8(zone.max_text);
  if (!is_moment(type)) return true;
  const IntegerRange whole = type.range();
  return whole.min < zone.integers.min && zone.integers.max < whole.max;
}

// Zero has two signs, which compare equal.
bool has_identical_values(const Type& type, const ZoneBounds& zone) {
  return has_one_value(type.full_lane(), zone) && !(type.is_floating() && zone.floats.min == 0);
}

// A flat vector of the ends of zones, filled a row at a time.
class EndWriter {
 public:
  EndWriter(Lane lane, std::size_t capacity, Arena& arena)
      : lane_(lane), data_(arena.allocate<Int128>(capacity)), arena_(arena) {}

  void put(std::size_t row, const ZoneBounds& zone, ZoneEnd end) {
    const double number = end == kLeast ? zone.floats.min : zone.floats.max;
    if (is_integer_lane(lane_)) {
      static_cast<Int128*>(data_)[row] = end == kLeast ? zone.integers.min : zone.integers.max;
    } else if (lane_ == Lane::kString) {
      const std::string_view text = end == kLeast ? zone.min_text : zone.max_text;
      char* padded = arena_.allocate_text(text.size());
      std::ranges::copy(text, padded);
      static_cast<StringRef*>(data_)[row] = StringRef(padded, text.size());
    } else if (lane_ == Lane::kFloat32) {
      static_cast<float*>(data_)[row] = static_cast<float>(number);
    } else {
      static_cast<double*>(data_)[row] = number;
    }
  }

  Vector vector(std::size_t row_count) const {
    return to_lane({.data = data_, .lane = is_integer_lane(lane_) ? Lane::kInt128 : lane_}, row_count, lane_, arena_);
  }

 private:
  Lane lane_;
  void* data_;
  Arena& arena_;
};

// From this row of a flat vector, whose integers have 128 bits, to the next.
void read_ends(const Vector& ends, std::size_t row, ZoneBounds& zone) {
  if (ends.lane == Lane::kInt128) {
    zone.integers = {ends.values<Int128>()[row], ends.values<Int128>()[row + 1]};
  } else if (ends.lane == Lane::kString) {
    zone.min_text = ends.values<StringRef>()[row].view();
    zone.max_text = ends.values<StringRef>()[row + 1].view();
  } else if (ends.lane == Lane::kFloat32) {
    zone.floats = {ends.values<float>()[row], ends.values<float>()[row + 1]};
  } else {
    zone.floats = {ends.values<double>()[row], ends.values<double>()[row + 1]};
  }
}

class CallBounds final : public BoundsNode {
 public:
  CallBounds(const Expression& call, CallSite site, BoundsNodes operands, const ZoneOutcome& fallback,
             const EvaluationContext& context)
      : call_(call), site_(std::move(site)), fallback_(fallback), context_(context) {
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (operands[index]) operands_.push_back({index, std::move(operands[index]), trend_of(site_, index)});
    }
  }

  void flow(const BoundsFrame& frame, ZoneOutcome* results) override {
    std::deque<OperandOutcomes> inputs;
    for (const Operand& operand : operands_) inputs.emplace_back(*operand.node, frame);
    zones_.clear();
    for (std::size_t zone = 0; zone < frame.zone_count; ++zone) {
      results[zone] = fallback_;
      bool has_values = true;
      bool has_corners = true;
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        const ZoneOutcome& input = inputs[i][zone];
        results[zone].may_fail = results[zone].may_fail || input.may_fail;
        has_values = has_values && (input.values.may_have_value || input.may_fail);
        has_corners = has_corners && !input.may_fail && is_bounded_by_ends(operands_[i], input.values);
      }
      if (!has_values && !results[zone].may_fail) results[zone].values = {.may_have_value = false};
      if (has_values && has_corners) zones_.push_back(zone);
    }
    if (zones_.empty()) return;
    const std::optional<Vector> ends = evaluate_corners(inputs, frame.arena);
    for (std::size_t i = 0; ends && i < zones_.size(); ++i) {
      if (ends->is_valid(2 * i) && ends->is_valid(2 * i + 1)) settle(inputs, zones_[i], *ends, 2 * i, results);
    }
  }

 private:
  struct Operand {
    std::size_t index;
    BoundsNodePtr node;
    std::optional<Trend> trend;
  };

  const Type& type_of(const Operand& operand) const { return site_.arguments[operand.index].type; }

  ZoneBounds ends_of(const Operand& operand, ZoneBounds zone) const {
    if (const auto wider = operand.trend ? widen_for_trend(site_, operand.index, zone.integers) : std::nullopt) {
      zone.integers = *wider;
      zone.is_tight = false;
    }
    return zone;
  }

  bool is_bounded_by_ends(const Operand& operand, const ZoneBounds& zone) const {
    const std::optional<Trend>& trend = operand.trend;
    if (!zone.is_bounded || !(trend || has_identical_values(type_of(operand), zone))) return false;
    if (!has_ordinary_ends(type_of(operand), zone)) return false;
    if (!has_ordinary_ends(type_of(operand), ends_of(operand, zone))) return false;
    return !trend || trend->holds_within == nullptr || trend->holds_within(site_, zone.integers);
  }

  // Two rows for each of zones_: where the result is least, and where it is greatest. A failure gives NULL.
  std::optional<Vector> evaluate_corners(const std::deque<OperandOutcomes>& inputs, Arena& arena) {
    Batch corners = {.row_count = 2 * zones_.size()};
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const std::size_t falls = operands_[i].trend && operands_[i].trend->falls ? 1 : 0;
      EndWriter ends(type_of(operands_[i]).full_lane(), corners.row_count, arena);
      for (std::size_t pair = 0; pair < zones_.size(); ++pair) {
        const ZoneBounds zone = ends_of(operands_[i], inputs[i][zones_[pair]].values);
        ends.put(2 * pair + falls, zone, kLeast);
        ends.put(2 * pair + 1 - falls, zone, kGreatest);
      }
      corners.columns.push_back(ends.vector(corners.row_count));
    }
    if (!evaluator_) compile();
    Batch output;
    try {
      evaluator_->evaluate(corners, output, arena);
    } catch (const Error& error) {
      // What TRY lets through is raised again by the rows themselves, if any reaches the call.
      if (error.code() == ErrorCode::kInterrupted || error.code() == ErrorCode::kInternal) throw;
      return std::nullopt;
    }
    const Vector ends = flatten(output.columns[0], corners.row_count, arena);
    return is_integer_lane(ends.lane) ? to_lane(ends, corners.row_count, Lane::kInt128, arena) : ends;
  }

  // Over columns of its own, since a bound need not be a value that the facts allow.
  void compile() {
    ExprList arguments = call_.arguments;
    ColumnList input;
    for (const Operand& operand : operands_) {
      input.push_back(columns_.add("", type_of(operand)));
      arguments[operand.index] = columns_.reference(input.back());
    }
    ExprPtr call = with_arguments(call_, std::move(arguments));
    if (can_fail(*call, columns_)) call = make_call(builtin_functions(), "try", {std::move(call)});
    evaluator_.emplace(ExprList{std::move(call)}, input,
                       EvaluationContext{columns_, context_.memory, context_.optimizations});
  }

  void settle(const std::deque<OperandOutcomes>& inputs, std::size_t zone, const Vector& ends, std::size_t row,
              ZoneOutcome* results) const {
    const ZoneBounds first = ends_of(operands_[0], inputs[0][zone].values);
    ZoneBounds result = {.may_have_null = false, .is_bounded = true};
    read_ends(ends, row, result);
    if (call_.type.is_floating() && !has_ordinary_ends(call_.type, result)) return;
    for (const OperandOutcomes& input : inputs) result.may_have_null |= input[zone].values.may_have_null;
    if (operands_.size() == 1) {
      result.is_tight = first.is_tight && std::max(first.min_text.size(), first.max_text.size()) < kTextBoundBytes;
      result.null_count = first.null_count;
    }
    results[zone] = {result};
  }

  const Expression& call_;
  CallSite site_;
  std::vector<Operand> operands_;  // The arguments that are not constants.
  ZoneOutcome fallback_;
  EvaluationContext context_;
  ColumnTable columns_;
  std::optional<Evaluator> evaluator_;  // Made when a zone first needs it.
  std::vector<std::size_t> zones_;      // Those whose corners are evaluated.
};

}  // namespace

BoundsNodePtr make_call_bounds(const Expression& call, CallSite site, BoundsNodes operands, const ZoneOutcome& fallback,
                               const EvaluationContext& context) {
  return std::make_unique<CallBounds>(call, std::move(site), std::move(operands), fallback, context);
}

}  // namespace tiercel
