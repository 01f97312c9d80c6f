// Variance and standard deviation.
#include <cmath>

#include "functions/aggregate/struct_accumulator.h"

namespace tiercel {
namespace {

// Welford's method, which stays accurate when the mean is large beside the spread.
struct Moments {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double count;
  double mean;
  double squared_deviations;

  void update(double value) {
    count += 1;
    const double deviation = value - mean;
    mean += deviation / count;
    squared_deviations += deviation * (value - mean);
  }

  void merge(const Moments& later) {
    if (count == 0) {
      *this = later;
    } else if (later.count != 0) {
      const double share = later.count / (count + later.count);
      const double shift = later.mean - mean;
      squared_deviations += later.squared_deviations + shift * shift * count * share;
      mean += shift * share;
      count += later.count;
    }
  }

  std::optional<double> sample_variance() const {
    if (count < 2) return std::nullopt;
    return squared_deviations / (count - 1);
  }
  std::optional<double> population_variance() const {
    if (count == 0) return std::nullopt;
    return count == 1 ? 0 : squared_deviations / count;
  }
  std::optional<double> sample_deviation() const { return square_root(sample_variance()); }
  std::optional<double> population_deviation() const { return square_root(population_variance()); }

  static std::optional<double> square_root(std::optional<double> variance) {
    return variance ? std::optional(std::sqrt(*variance)) : std::nullopt;
  }
};

template <auto kResult>
AggregateFunction from_moments(FunctionInfo info) {
  const auto choose = [](AggregateArguments arguments) -> std::optional<AggregateRecipe> {
    if (!arguments[0].type.is_numeric() && arguments[0].type != TypeId::kNull) return std::nullopt;
    return AggregateRecipe{
        {TypeId::kDouble}, TypeId::kDouble, {&kStructState<Moments>}, finish_struct<Moments, kResult>};
  };
  return {.info = std::move(info), .accepts = "DOUBLE", .choose = choose};
}

}  // namespace

void add_statistical_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back(
      from_moments<&Moments::sample_variance>({.name = "var_samp",
                                               .aliases = {"variance"},
                                               .parameters = "x",
                                               .doc = "The variance of x as a sample, which is NULL for a single row.",
                                               .example = {"var_samp(x) FROM (VALUES (1), (3), (5)) t(x)", "4.0"}}));
  functions.push_back(
      from_moments<&Moments::population_variance>({.name = "var_pop",
                                                   .parameters = "x",
                                                   .doc = "The variance of x as a whole population.",
                                                   .example = {"var_pop(x) FROM (VALUES (1), (5)) t(x)", "4.0"}}));
  functions.push_back(from_moments<&Moments::sample_deviation>(
      {.name = "stddev_samp",
       .aliases = {"stddev"},
       .parameters = "x",
       .doc = "The standard deviation of x as a sample, which is NULL for a single row.",
       .example = {"stddev_samp(x) FROM (VALUES (1), (3), (5)) t(x)", "2.0"}}));
  functions.push_back(
      from_moments<&Moments::population_deviation>({.name = "stddev_pop",
                                                    .parameters = "x",
                                                    .doc = "The standard deviation of x as a whole population.",
                                                    .example = {"stddev_pop(x) FROM (VALUES (1), (5)) t(x)", "2.0"}}));
}

}  // namespace tiercel
