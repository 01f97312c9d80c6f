// Folds of numbers other than the plain sum: products, compensated sums, other means, and bitwise operations.
#include <cmath>

#include "functions/aggregate/struct_accumulator.h"

namespace tiercel {
namespace {

using Result = std::optional<double>;

struct Product {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double product;
  std::int64_t count;

  void update(double value) { merge({value, 1}); }
  void merge(const Product& later) {
    if (later.count != 0) product = count == 0 ? later.product : product * later.product;
    count += later.count;
  }
  Result result() const { return count == 0 ? std::nullopt : Result(product); }
};

// Neumaier's form of Kahan's summation.
struct CompensatedSum {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double rounded;
  double lost;
  double count;

  void update(double value) { merge({value, 0, 1}); }
  void merge(const CompensatedSum& later) {
    const double next = rounded + later.rounded;
    const bool is_larger = std::fabs(rounded) >= std::fabs(later.rounded);
    lost += later.lost + (is_larger ? rounded - next + later.rounded : later.rounded - next + rounded);
    rounded = next;
    count += later.count;
  }
  Result sum() const { return count == 0 ? std::nullopt : Result(rounded + lost); }
  Result mean() const { return count == 0 ? std::nullopt : Result((rounded + lost) / count); }
};

struct GeometricMean {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double logarithms;
  double count;

  void update(double value) { merge({std::log(value), 1}); }
  void merge(const GeometricMean& later) {
    logarithms += later.logarithms;
    count += later.count;
  }
  Result result() const { return count == 0 ? std::nullopt : Result(std::exp(logarithms / count)); }
};

struct WeightedMean {
  using Argument = double;
  static constexpr bool kIgnoresOrder = true;
  double products;
  double weights;
  std::int64_t count;

  void update(double value, double weight) { merge({value * weight, weight, 1}); }
  void merge(const WeightedMean& later) {
    products += later.products;
    weights += later.weights;
    count += later.count;
  }
  Result result() const { return count == 0 ? std::nullopt : Result(products / weights); }
};

enum class BitOperation : std::uint8_t { kAnd, kOr, kXor };

// An AND keeps the bits that some row lacks, so that zero is the state of no rows.
template <typename T, BitOperation kOperation>
struct Bits {
  using Argument = T;
  static constexpr bool kIgnoresOrder = true;
  T bits;

  void update(T value) { merge({kOperation == BitOperation::kAnd ? ~value : value}); }
  void merge(const Bits& later) { bits = kOperation == BitOperation::kXor ? bits ^ later.bits : bits | later.bits; }
  std::optional<T> result() const { return kOperation == BitOperation::kAnd ? ~bits : bits; }
};

template <BitOperation kOperation>
AggregateFunction of_bits(FunctionInfo info) {
  const auto choose = [](AggregateArguments arguments) -> std::optional<AggregateRecipe> {
    const Type type = arguments[0].type == TypeId::kNull ? TypeId::kBigInt : arguments[0].type;
    if (!type.is_integer()) return std::nullopt;
    const auto in_lane = [&]<typename T>(T) {
      using State = Bits<T, kOperation>;
      return AggregateRecipe{{type}, type, {&kStructState<State>}, finish_struct<State, &State::result>, true};
    };
    return type.full_lane() == Lane::kInt128 ? in_lane(Int128{}) : in_lane(std::int64_t{});
  };
  return {.info = std::move(info),
          .accepts = "an integer",
          .choose = choose,
          .ignores_duplicates = kOperation != BitOperation::kXor};
}

}  // namespace

void add_fold_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back(
      of_doubles<Product, &Product::result>({.name = "product",
                                             .parameters = "x",
                                             .doc = "The product of x.",
                                             .example = {"product(x) FROM (VALUES (3), (7)) t(x)", "21.0"}}));
  functions.push_back(of_doubles<CompensatedSum, &CompensatedSum::sum>(
      {.name = "kahan_sum",
       .aliases = {"fsum", "sumkahan"},
       .parameters = "x",
       .doc = "The total of x, corrected for rounding.",
       .example = {"fsum(x) FROM (VALUES (1e16), (1), (-1e16)) t(x)", "1.0"}}));
  functions.push_back(
      of_doubles<CompensatedSum, &CompensatedSum::mean>({.name = "favg",
                                                         .parameters = "x",
                                                         .doc = "The mean of x, corrected for rounding.",
                                                         .example = {"favg(x) FROM (VALUES (1), (2)) t(x)", "1.5"}}));
  functions.push_back(of_doubles<GeometricMean, &GeometricMean::result>(
      {.name = "geomean",
       .aliases = {"geometric_mean"},
       .parameters = "x",
       .doc = "The geometric mean of x. It is NaN if any is negative.",
       .example = {"round(geomean(x), 6) FROM (VALUES (2), (8)) t(x)", "4.0"}}));
  functions.push_back(of_doubles<WeightedMean, &WeightedMean::result>(
      {.name = "weighted_avg",
       .aliases = {"wavg"},
       .parameters = "x, weight",
       .doc = "The mean of x, in which each row counts by its weight.",
       .example = {"weighted_avg(x, w) FROM (VALUES (1, 3), (5, 1)) t(x, w)", "2.0"}}));
  functions.push_back(of_bits<BitOperation::kAnd>({.name = "bit_and",
                                                   .parameters = "x",
                                                   .doc = "The bits that are set in every x.",
                                                   .example = {"bit_and(x) FROM (VALUES (5), (6)) t(x)", "4"}}));
  functions.push_back(of_bits<BitOperation::kOr>({.name = "bit_or",
                                                  .parameters = "x",
                                                  .doc = "The bits that are set in some x.",
                                                  .example = {"bit_or(x) FROM (VALUES (5), (6)) t(x)", "7"}}));
  functions.push_back(of_bits<BitOperation::kXor>({.name = "bit_xor",
                                                   .parameters = "x",
                                                   .doc = "The bits that are set in an odd number of x.",
                                                   .example = {"bit_xor(x) FROM (VALUES (5), (6)) t(x)", "3"}}));
}

}  // namespace tiercel
