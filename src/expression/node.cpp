#include "expression/node.h"

#include <algorithm>

#include "common/system.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

Truth to_truth(const Vector& booleans, const Frame& frame) {
  const Vector bytes = to_lane(booleans, frame.row_count, Lane::kInt8, frame.arena);
  std::uint64_t* values = frame.new_mask();
  bytes_to_mask(bytes.values<std::int8_t>(), frame.row_count, values);
  return {values, bytes.validity};
}

}  // namespace

std::uint64_t* Frame::copy_mask(const std::uint64_t* rows) const {
  std::uint64_t* mask = new_mask();
  fill_mask(mask, row_count);
  intersect_mask(mask, rows, row_count);
  return mask;
}

bool Frame::has_any(const std::uint64_t* mask) const {
  return mask == nullptr || std::any_of(mask, mask + word_count(), [](std::uint64_t word) { return word != 0; });
}

const std::uint64_t* Frame::validity_of(const Vector& vector) const {
  if (!vector.is_constant()) return vector.validity;
  return vector.is_valid(0) ? nullptr : empty_mask();
}

Vector Node::evaluate(const Frame& frame, const std::uint64_t* live) {
  check_stack_space();
  if (ignores_live_rows_) live = nullptr;
  if (user_count_ < 2) return compute(frame, live);
  if (!has_result_for(frame, live)) {
    result_ = compute(frame, live);
    result_rows_ = live != nullptr ? frame.copy_mask(live) : nullptr;
    result_frame_ = frame.id;
  }
  return result_;
}

Vector Node::evaluate_plain(const Frame& frame, const std::uint64_t* live) {
  const Vector vector = evaluate(frame, live);
  return vector.is_dictionary() ? flatten(vector, frame.row_count, frame.arena) : vector;
}

Truth Node::test(const Frame& frame, const std::uint64_t* live) {
  check_stack_space();
  if (user_count_ < 2) return compute_truth(frame, ignores_live_rows_ ? nullptr : live);
  return to_truth(evaluate(frame, live), frame);
}

Vector Node::compute(const Frame& frame, const std::uint64_t* live) {
  const Truth truth = compute_truth(frame, live);
  auto* bytes = frame.arena.allocate<std::int8_t>(frame.row_count);
  mask_to_bytes(truth.values, frame.row_count, bytes);
  // The rows that are not live were never decided.
  if (live == nullptr) return flat_vector(bytes, truth.validity);
  std::uint64_t* validity = frame.copy_mask(live);
  intersect_mask(validity, truth.validity, frame.row_count);
  return flat_vector(bytes, validity);
}

Truth Node::compute_truth(const Frame& frame, const std::uint64_t* live) {
  return to_truth(compute(frame, live), frame);
}

bool Node::has_result_for(const Frame& frame, const std::uint64_t* live) const {
  if (result_frame_ != frame.id) return false;
  if (result_rows_ == nullptr) return true;
  return live != nullptr && std::equal(live, live + frame.word_count(), result_rows_,
                                       [](std::uint64_t wanted, std::uint64_t done) { return (wanted & ~done) == 0; });
}

}  // namespace tiercel
