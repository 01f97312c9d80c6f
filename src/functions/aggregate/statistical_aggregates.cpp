// Variance, standard deviation, skewness and kurtosis.
#include <cmath>

#include "common/error.h"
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
  std::optional<double> standard_error() const {
    const std::optional<double> deviation = population_deviation();
    return deviation ? std::optional(*deviation / std::sqrt(count)) : std::nullopt;
  }

  static std::optional<double> square_root(std::optional<double> variance) {
    return variance ? std::optional(std::sqrt(*variance)) : std::nullopt;
  }
};

// The sums of the second to fourth powers of the deviations from the mean, by Pebay's formulas.
struct HigherMoments {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double count;
  double mean;
  double squares;
  double cubes;
  double fourths;

  void update(double value) { merge({1, value, 0, 0, 0}); }

  void merge(const HigherMoments& later) {
    if (count == 0) {
      *this = later;
    } else if (later.count != 0) {
      const double total = count + later.count;
      const double a = count / total;
      const double b = later.count / total;
      const double shift = later.mean - mean;
      const double spread = shift * shift * count * b;
      fourths += later.fourths + spread * shift * shift * (a * a - a * b + b * b) +
                 6 * shift * shift * (a * a * later.squares + b * b * squares) +
                 4 * shift * (a * later.cubes - b * cubes);
      cubes += later.cubes + spread * shift * (a - b) + 3 * shift * (a * later.squares - b * squares);
      squares += later.squares + spread;
      mean += shift * b;
      count = total;
    }
  }

  std::optional<double> skewness() const {
    if (count < 3 || squares == 0) return std::nullopt;
    return finite(std::sqrt(count * (count - 1)) / (count - 2) * (cubes / count) / std::pow(squares / count, 1.5));
  }
  std::optional<double> population_kurtosis() const {
    if (count < 2 || squares == 0) return std::nullopt;
    return finite(count * fourths / (squares * squares) - 3);
  }
  std::optional<double> sample_kurtosis() const {
    const std::optional<double> excess = count < 4 ? std::nullopt : population_kurtosis();
    if (!excess) return std::nullopt;
    return (count - 1) * ((count + 1) * *excess + 6) / ((count - 2) * (count - 3));
  }

  static double finite(double value) {
    if (!std::isfinite(value)) throw Error(ErrorCode::kOutOfRange, "the skewness or kurtosis is out of range");
    return value;
  }
};

}  // namespace

void add_statistical_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back(of_doubles<Moments, &Moments::sample_variance>(
      {.name = "var_samp",
       .aliases = {"variance"},
       .parameters = "x",
       .doc = "The variance of x as a sample, which is NULL for a single row.",
       .example = {"var_samp(x) FROM (VALUES (1), (3), (5)) t(x)", "4.0"}}));
  functions.push_back(of_doubles<Moments, &Moments::population_variance>(
      {.name = "var_pop",
       .parameters = "x",
       .doc = "The variance of x as a whole population.",
       .example = {"var_pop(x) FROM (VALUES (1), (5)) t(x)", "4.0"}}));
  functions.push_back(of_doubles<Moments, &Moments::sample_deviation>(
      {.name = "stddev_samp",
       .aliases = {"stddev"},
       .parameters = "x",
       .doc = "The standard deviation of x as a sample, which is NULL for a single row.",
       .example = {"stddev_samp(x) FROM (VALUES (1), (3), (5)) t(x)", "2.0"}}));
  functions.push_back(of_doubles<Moments, &Moments::population_deviation>(
      {.name = "stddev_pop",
       .parameters = "x",
       .doc = "The standard deviation of x as a whole population.",
       .example = {"stddev_pop(x) FROM (VALUES (1), (5)) t(x)", "2.0"}}));
  functions.push_back(of_doubles<Moments, &Moments::standard_error>(
      {.name = "sem",
       .parameters = "x",
       .doc = "The standard error of the mean of x.",
       .example = {"sem(x) FROM (VALUES (1), (1), (5), (5)) t(x)", "1.0"}}));
  functions.push_back(of_doubles<HigherMoments, &HigherMoments::skewness>(
      {.name = "skewness",
       .parameters = "x",
       .doc = "The skewness of x as a sample of at least three rows.",
       .example = {"round(skewness(x), 3) FROM (VALUES (2), (3), (9)) t(x)", "1.597"}}));
  functions.push_back(of_doubles<HigherMoments, &HigherMoments::sample_kurtosis>(
      {.name = "kurtosis",
       .parameters = "x",
       .doc = "The excess kurtosis of x as a sample of at least four rows.",
       .example = {"round(kurtosis(x), 3) FROM range(4) t(x)", "-1.2"}}));
  functions.push_back(of_doubles<HigherMoments, &HigherMoments::population_kurtosis>(
      {.name = "kurtosis_pop",
       .parameters = "x",
       .doc = "The excess kurtosis of x as a whole population.",
       .example = {"kurtosis_pop(x) FROM (VALUES (1), (3)) t(x)", "-2.0"}}));
}

}  // namespace tiercel
