// Columns, constants and calls.
#include <algorithm>
#include <random>

#include "expression/node.h"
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
    Vector result = site_.function->kernel({site_, values_, row_count, active, arena, random_state_, state_});
    if (result.validity == nullptr) result.validity = active;
    return result.lane > widest_kept_lane_ ? to_lane(result, row_count, lane_, arena) : result;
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
