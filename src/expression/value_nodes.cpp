// Columns, constants and calls.
#include <algorithm>
#include <random>

#include "common/interruption.h"
#include "expression/node.h"
#include "types/mask_bits.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class ColumnNode final : public Node {
 public:
  explicit ColumnNode(std::size_t position) : position_(position) {}

 private:
  Vector compute(const Frame& frame, const std::uint64_t*) override {
    return frame.columns[frame.has_one_column ? 0 : position_];
  }

  std::size_t position_;
};

class ConstantNode final : public Node {
 public:
  ConstantNode(const Value& value, Arena& arena) : vector_(constant_vector(value, arena)) { vector_.stable = false; }

 private:
  Vector compute(const Frame&, const std::uint64_t*) override { return vector_; }

  Vector vector_;
};

// A batch of long texts or lists takes long, so it is cut into steps, between which it can be interrupted. A sample of
// the rows is enough to tell.
std::size_t rows_between_checks(const std::vector<Vector>& values, std::size_t row_count) {
  constexpr std::size_t kStepBytes = std::size_t{2} << 20;
  constexpr std::size_t kSampleStride = 16;
  std::size_t bytes = 0;
  for (const Vector& value : values) {
    if (value.lane != Lane::kString || value.is_constant()) continue;
    for (std::size_t row = 0; row < row_count; row += kSampleStride) {
      if (value.is_valid(row)) bytes += value.values<StringRef>()[row].size() * kSampleStride;
    }
  }
  return bytes <= kStepBytes ? row_count : std::max<std::size_t>(row_count * kStepBytes / bytes, 1);
}

const std::uint64_t* slice_mask(const std::uint64_t* mask, std::size_t first, std::size_t count, Arena& arena) {
  if (mask == nullptr) return nullptr;
  auto* part = arena.allocate_zeroed<std::uint64_t>(mask_words(count));
  copy_bits(mask, first, count, part, 0);
  return part;
}

class CallNode final : public Node {
 public:
  CallNode(CallSite site, NodeList arguments)
      : site_(std::move(site)),
        arguments_(std::move(arguments)),
        values_(arguments_.size()),
        lane_(layout_of(site_.type, site_.facts).lane),
        widest_kept_lane_(std::max(lane_, std::min(site_.type.full_lane(), Lane::kInt64))) {
    if (site_.function->is_volatile) {
      std::random_device entropy;
      random_state_ = std::uint64_t{entropy()} << 32 | entropy();
    }
  }

 private:
  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    const ScalarFunction& function = *site_.function;
    const std::uint64_t* active = live;
    bool is_constant = !function.is_volatile;
    for (std::size_t i = 0; i < arguments_.size(); ++i) values_[i] = arguments_[i]->evaluate_plain(frame, live);
    for (const Vector& value : values_) {
      is_constant = is_constant && value.is_constant();
      if (function.sees_nulls || value.validity == nullptr) continue;
      if (!value.is_constant()) {
        active = intersect_validity(active, value.validity, frame.row_count, frame.arena);
      } else if (!value.is_valid(0)) {
        return null_vector(lane_);
      }
    }
    if (is_constant) return frame.has_any(live) ? run_on_constants(frame.arena) : null_vector(lane_);
    // The result keeps this as its validity, and the owner of `live` goes on to change it.
    if (live != nullptr && active == live) active = frame.copy_mask(live);
    return run(frame.row_count, active, frame.arena);
  }

  Vector run_on_constants(Arena& arena) {
    for (Vector& value : values_) value.form = VectorForm::kFlat;
    Vector result = run(1, nullptr, arena);
    result.form = VectorForm::kConstant;
    return result;
  }

  Vector run(std::size_t row_count, const std::uint64_t* active, Arena& arena) {
    const std::size_t step_rows = rows_between_checks(values_, row_count);
    const Vector result = step_rows < row_count ? run_in_steps(step_rows, row_count, active, arena)
                                                : run_kernel(values_, row_count, active, arena);
    return result.lane > widest_kept_lane_ ? to_lane(result, row_count, lane_, arena) : result;
  }

  Vector run_kernel(const std::vector<Vector>& values, std::size_t row_count, const std::uint64_t* active,
                    Arena& arena) {
    Vector result = site_.function->kernel({site_, values, row_count, active, arena, random_state_, state_});
    if (result.validity == nullptr) result.validity = active;
    return result;
  }

  Vector run_in_steps(std::size_t step_rows, std::size_t row_count, const std::uint64_t* active, Arena& arena) {
    const ColumnLayout layout = {.lane = site_.type.full_lane()};
    std::vector<VectorPiece> pieces;
    std::vector<Vector> values(values_.size());
    for (std::size_t first = 0; first < row_count; first += step_rows) {
      throw_if_interrupted();
      const std::size_t count = std::min(step_rows, row_count - first);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = slice(values_[i], first, count, arena);
      const Vector result = run_kernel(values, count, slice_mask(active, first, count, arena), arena);
      pieces.push_back({to_layout(result, count, layout, arena), count});
    }
    Vector result = concatenate(pieces, layout, arena);
    result.stable = false;
    return result;
  }

  CallSite site_;
  NodeList arguments_;
  std::vector<Vector> values_;
  Lane lane_;              // The narrowest that the facts allow.
  Lane widest_kept_lane_;  // Narrowing a result is worth a pass only from 128 bits, or from beyond its type.
  std::uint64_t random_state_ = 0;
  std::shared_ptr<void> state_;
};

}  // namespace

NodePtr make_column_node(std::size_t position) { return std::make_unique<ColumnNode>(position); }

NodePtr make_constant_node(const Value& value, Arena& arena) { return std::make_unique<ConstantNode>(value, arena); }

NodePtr make_call_node(CallSite site, NodeList arguments) {
  return std::make_unique<CallNode>(std::move(site), std::move(arguments));
}

}  // namespace tiercel
