// Covariance, correlation and linear regression, over the rows in which neither y nor x is NULL.
#include <cmath>

#include "common/error.h"
#include "functions/aggregate/struct_accumulator.h"

namespace tiercel {
namespace {

using Result = std::optional<double>;

// The sums are of deviations from the running means, as in Welford's method.
struct PairMoments {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double count;
  double mean_y;
  double mean_x;
  double sum_yy;
  double sum_xx;
  double sum_xy;

  void update(double y, double x) {
    count += 1;
    const double shift_y = y - mean_y;
    const double shift_x = x - mean_x;
    mean_y += shift_y / count;
    mean_x += shift_x / count;
    sum_yy += shift_y * (y - mean_y);
    sum_xx += shift_x * (x - mean_x);
    sum_xy += shift_x * (y - mean_y);
  }

  void merge(const PairMoments& later) {
    if (count == 0) {
      *this = later;
    } else if (later.count != 0) {
      const double share = later.count / (count + later.count);
      const double shift_y = later.mean_y - mean_y;
      const double shift_x = later.mean_x - mean_x;
      sum_yy += later.sum_yy + shift_y * shift_y * count * share;
      sum_xx += later.sum_xx + shift_x * shift_x * count * share;
      sum_xy += later.sum_xy + shift_x * shift_y * count * share;
      mean_y += shift_y * share;
      mean_x += shift_x * share;
      count += later.count;
    }
  }

  Result unless_empty(double value) const { return count == 0 ? std::nullopt : Result(value); }
  static double ratio(double a, double b) { return b == 0 ? std::numeric_limits<double>::quiet_NaN() : a / b; }
  double pearson() const { return ratio(sum_xy / count, std::sqrt(sum_yy / count) * std::sqrt(sum_xx / count)); }

  template <double PairMoments::* kField>
  Result field() const {
    return unless_empty(this->*kField);
  }
  Result population_covariance() const { return unless_empty(sum_xy / count); }
  Result sample_covariance() const { return count < 2 ? std::nullopt : Result(sum_xy / (count - 1)); }
  Result correlation() const { return unless_empty(pearson()); }
  Result slope() const { return unless_empty(ratio(sum_xy / count, sum_xx / count)); }

  Result intercept() const {
    const Result gradient = slope();
    return !gradient || std::isnan(*gradient) ? std::nullopt : Result(mean_y - *gradient * mean_x);
  }

  Result determination() const {
    if (sum_xx == 0) return std::nullopt;
    return sum_yy == 0 ? 1 : pearson() * pearson();
  }
};

std::optional<AggregateRecipe> choose_pair_count(AggregateArguments arguments) {
  if (!are_numbers(arguments.first(2))) return std::nullopt;
  return AggregateRecipe{
      {TypeId::kDouble, TypeId::kDouble}, TypeId::kUInteger, {&kRowCount}, [](const FinishInput& input) {
        const Type result = TypeId::kUInteger;
        if (measure_range(input.states[0], input.group_count).max > result.range().max) {
          throw Error(ErrorCode::kOutOfRange, "overflow in regr_count: the result does not fit in {}", result.name());
        }
        return input.states[0];
      }};
}

}  // namespace

void add_regression_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back(of_doubles<PairMoments, &PairMoments::correlation>(
      {.name = "corr",
       .parameters = "y, x",
       .doc = "Pearson's correlation coefficient. It is NaN if either is constant.",
       .example = {"corr(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "1.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::population_covariance>(
      {.name = "covar_pop",
       .parameters = "y, x",
       .doc = "The covariance of a whole population.",
       .example = {"covar_pop(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "2.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::sample_covariance>(
      {.name = "covar_samp",
       .parameters = "y, x",
       .doc = "The covariance of a sample, which is NULL for a single row.",
       .example = {"covar_samp(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "4.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::slope>(
      {.name = "regr_slope",
       .parameters = "y, x",
       .doc = "The slope of the least-squares line of y on x.",
       .example = {"regr_slope(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "2.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::intercept>(
      {.name = "regr_intercept",
       .parameters = "y, x",
       .doc = "The y of that line where x is 0.",
       .example = {"regr_intercept(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "-1.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::determination>(
      {.name = "regr_r2",
       .parameters = "y, x",
       .doc = "The share of the variance of y that the line explains.",
       .example = {"regr_r2(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "1.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::field<&PairMoments::mean_x>>(
      {.name = "regr_avgx",
       .parameters = "y, x",
       .doc = "The mean of x where neither is NULL.",
       .example = {"regr_avgx(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "2.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::field<&PairMoments::mean_y>>(
      {.name = "regr_avgy",
       .parameters = "y, x",
       .doc = "The mean of y where neither is NULL.",
       .example = {"regr_avgy(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "3.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::field<&PairMoments::sum_xx>>(
      {.name = "regr_sxx",
       .parameters = "y, x",
       .doc = "The sum of the squared deviations of x.",
       .example = {"regr_sxx(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "2.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::field<&PairMoments::sum_yy>>(
      {.name = "regr_syy",
       .parameters = "y, x",
       .doc = "The sum of the squared deviations of y.",
       .example = {"regr_syy(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "8.0"}}));
  functions.push_back(of_doubles<PairMoments, &PairMoments::field<&PairMoments::sum_xy>>(
      {.name = "regr_sxy",
       .parameters = "y, x",
       .doc = "The sum of the products of the deviations of x and y.",
       .example = {"regr_sxy(y, x) FROM (VALUES (1, 1), (5, 3)) t(y, x)", "4.0"}}));
  functions.push_back({.info = {.name = "regr_count",
                                .parameters = "y, x",
                                .doc = "The number of rows in which neither is NULL.",
                                .example = {"regr_count(y, x) FROM (VALUES (1, 1), (5, NULL)) t(y, x)", "1"}},
                       .accepts = "DOUBLE, DOUBLE",
                       .argument_count = 2,
                       .choose = choose_pair_count,
                       .zero_if_empty = true});
}

}  // namespace tiercel
