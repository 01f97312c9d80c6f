// Accumulators that keep the first argument of the row that comes first by the other arguments. Of rows that tie, the
// first to arrive stays. The first two columns of a state are those of chosen_values(), and the third is its key.
#pragma once

#include <optional>

#include "functions/aggregate/accumulator.h"

namespace tiercel {

struct BestRowRule {
  // Otherwise the second argument has its own direction, as all later ones do.
  std::optional<SortDirection> first_direction;
  bool reverses_order = false;
  bool skips_null_value = false;
  bool skips_null_key = false;  // In the second argument.
};

std::unique_ptr<Accumulator> make_best_row(const AccumulatorContext& context, const BestRowRule& rule);

template <const BestRowRule& kRule>
inline constexpr AccumulatorKind kBestRow{
    .make = [](const AccumulatorContext& context) { return make_best_row(context, kRule); },
    .column_count = 3,
    .takes_nulls = true};

}  // namespace tiercel
