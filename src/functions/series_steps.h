// The steps of range() and generate_series(), over integers and timestamps.
#pragma once

#include "common/error.h"
#include "types/core/date_arithmetic.h"

namespace tiercel::series {

// Whether the terms rise. Throws if they would go nowhere.
inline bool ascends(std::int64_t /*start*/, std::int64_t /*stop*/, std::int64_t step) {
  if (step == 0) throw Error(ErrorCode::kInvalidArgument, "the step of a series cannot be 0");
  return step > 0;
}

inline bool ascends(std::int64_t start, std::int64_t stop, const Interval& step) {
  const bool rises = step.months > 0 || step.days > 0 || step.micros > 0;
  const bool falls = step.months < 0 || step.days < 0 || step.micros < 0;
  if (!core::is_finite_timestamp(start) || !core::is_finite_timestamp(stop) || (rises && falls)) {
    throw Error(ErrorCode::kInvalidArgument, "a series takes finite timestamps, and a step whose fields have one sign");
  }
  return ascends(start, stop, std::int64_t{rises} - std::int64_t{falls});
}

// False if the next term would be out of range.
inline bool advance(std::int64_t& term, std::int64_t step) { return !__builtin_add_overflow(term, step, &term); }

inline bool advance(std::int64_t& term, const Interval& step) {
  const core::Checked<std::int64_t> next = core::add_interval(term, step, 1);
  term = next.value;
  return next.ok();
}

}  // namespace tiercel::series
