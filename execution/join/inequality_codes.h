// Turns one inequality of a join into `code of the build row >= bound of the probe row`, over 64-bit integers, so that
// a search deals with one type and one direction.
//
// A value of up to 64 bits is its own order key. A wider one is replaced by its rank among the build side's values.
// Inverting the bits reverses the order, and a strict inequality raises the bound by one.
#pragma once

#include "execution/query_context.h"
#include "plan/plan.h"

namespace tiercel {

class InequalityCodes {
 public:
  // `values` are the right operand of all build rows, flat and in the full lane of its type. The bytes of strings
  // outlive this.
  InequalityCodes(const JoinInequality& inequality, Vector values, std::size_t row_count, QueryContext& context);

  // The codes and bounds of NULLs are arbitrary.
  void encode_build(Vector values, std::size_t count, std::int64_t* codes, Arena& arena) const;
  // It clears the bits of rows that no build row can match.
  void encode_probe(Vector values, std::size_t count, std::int64_t* bounds, std::uint64_t* mask, Arena& arena) const;

 private:
  Lane lane_;
  std::int64_t inverted_bits_;
  bool is_strict_;
  Arena arena_;
  Vector sorted_;  // Only of a wide lane. It has no NULL.
  std::size_t sorted_count_ = 0;
};

}  // namespace tiercel
