// Quantiles and the median absolute deviation. Over a group they select among held values, and over a window's frames
// they ask for values by rank.
#include <cmath>

#include "common/error.h"
#include "functions/aggregate/selection.h"

namespace tiercel {
namespace {

using Recipe = std::optional<AggregateRecipe>;

// Where a fraction falls among n values.
enum class Rule : std::uint8_t {
  kDiscrete,    // On the first value with at least that share of them at or below it.
  kContinuous,  // At fraction * (n - 1), between two values.
  kFloor,       // The same, rounded down.
  kMidpoints,   // Between two values, each of which stands in the middle of its n-th.
};

struct Position {
  std::size_t rank;
  double weight;  // Of the next value.
};

// A negative fraction counts from the greatest value.
Position locate(Rule rule, double fraction, std::size_t count) {
  const auto n = static_cast<double>(count);
  const double share = std::fabs(fraction);
  double place = rule == Rule::kDiscrete    ? n - std::floor(n - n * share) - 1
                 : rule == Rule::kMidpoints ? n * share - 0.5
                                            : (n - 1) * share;
  place = std::clamp(place, 0.0, n - 1);
  if (std::signbit(fraction)) place = n - 1 - place;
  return {static_cast<std::size_t>(place), rule == Rule::kFloor ? 0 : place - std::floor(place)};
}

Interval interval_of_micros(Int128 micros) {
  if (!lane_range(Lane::kInt32).contains(micros / core::kMicrosPerDay)) {
    throw Error(ErrorCode::kOutOfRange, "overflow in a median: the result does not fit in INTERVAL");
  }
  return {0, static_cast<std::int32_t>(micros / core::kMicrosPerDay),
          static_cast<std::int64_t>(micros % core::kMicrosPerDay)};
}

// Arithmetic on the held values of one type.
class Scale {
 public:
  Scale(const Type& type, Rule rule)
      : is_floating_(type.is_floating()),
        truncates_(type.id() == TypeId::kDecimal && rule == Rule::kContinuous),
        unit_(type == TypeId::kTimestampS    ? 1'000'000
              : type == TypeId::kTimestampMs ? 1'000
                                             : 1) {}

  template <typename T>
  T blend(const Neighbours<T>& values, double weight) const {
    return weight == 0 ? values.at_rank : between(values.at_rank, values.next, weight);
  }

  template <typename T>
  T distance(T a, T b) const {
    if (is_floating_) return order_key(std::fabs(as_double(a) - as_double(b)));
    T difference = 0;
    if (__builtin_sub_overflow(std::max(a, b), std::min(a, b), &difference)) {
      throw Error(ErrorCode::kOutOfRange, "overflow in mad: two values are too far apart");
    }
    return difference;
  }

 private:
  static double as_double(Int128 word) { return double_of_word(static_cast<std::int64_t>(word)); }

  std::int64_t between(std::int64_t low, std::int64_t high, double weight) const {
    if (is_floating_) return order_key(as_double(low) * (1 - weight) + as_double(high) * weight);
    return static_cast<std::int64_t>(between(Int128{low / unit_}, Int128{high / unit_}, weight)) * unit_;
  }

  Int128 between(Int128 low, Int128 high, double weight) const {
    constexpr Int128 kExact = Int128{1} << 40;
    const UInt128 span = IntegerRange{low, high}.span();
    const double step = static_cast<double>(span) * weight;
    if (-kExact < low && high < kExact) {
      const double value = static_cast<double>(low) + step;
      return static_cast<Int128>(truncates_ ? value : std::round(value));
    }
    const double whole = !truncates_ ? std::round(step) : high <= 0 ? std::ceil(step) : step;
    return static_cast<Int128>(static_cast<UInt128>(low) + std::min(static_cast<UInt128>(whole), span));
  }

  Interval between(Interval low, Interval high, double weight) const {
    return interval_of_micros(between(core::interval_length(low), core::interval_length(high), weight));
  }

  static StringRef between(const StringRef& low, const StringRef& /*high*/, double /*weight*/) { return low; }

  bool is_floating_;
  bool truncates_;
  std::int64_t unit_;
};

double fraction_of(const Value& parameter) { return parameter.is_null() ? 0.5 : parameter.as_floating(); }

// compute(count, nth) for each frame, where nth(rank) is a value, and NULL for a frame with no rows.
template <typename T, typename Compute>
Vector map_frames(const RankedFrames& frames, const Compute& compute) {
  auto* results = frames.arena.allocate_zeroed<T>(frames.counts.size());
  auto* validity = frames.arena.allocate_zeroed<std::uint64_t>(mask_words(frames.counts.size()));
  for (std::size_t frame = 0; frame < frames.counts.size(); ++frame) {
    if (frames.counts[frame] == 0) continue;
    const auto nth = [&](std::size_t rank) { return frames.held.values<T>()[frames.row_at(frame, rank)]; };
    results[frame] = compute(frames.counts[frame], nth);
    set_bit(validity, frame);
  }
  return flat_vector(results, validity);
}

template <typename Nth>
auto value_at_position(const Position& position, const Scale& scale, const Nth& nth) {
  const auto value = nth(position.rank);
  return position.weight == 0
             ? value
             : scale.blend(Neighbours<std::decay_t<decltype(value)>>{value, nth(position.rank + 1)}, position.weight);
}

Vector group_quantiles(const FinishInput& input, Rule rule) {
  const ColumnLayout layout = input.arguments[0].layout();
  const Scale scale(input.arguments[0].type, rule);
  const double fraction = fraction_of(*input.parameter);
  const Vector held = dispatch_held(layout.lane, [&]<typename T>(T) {
    return map_held_groups<T>(input, [&](const HeldGroup& group) {
      const Position position = locate(rule, fraction, group.count());
      return scale.blend(select_rank<T>(group, position.rank), position.weight);
    });
  });
  return from_held(held, input.group_count, layout, input.arena);
}

Vector frame_quantiles(const RankedFrames& frames, Rule rule) {
  const Scale scale(frames.argument.type, rule);
  const double fraction = fraction_of(frames.parameter);
  const Vector held = dispatch_held(frames.held.lane, [&]<typename T>(T) {
    return map_frames<T>(frames, [&](std::size_t count, const auto& nth) {
      return value_at_position(locate(rule, fraction, count), scale, nth);
    });
  });
  return from_held(held, frames.counts.size(), frames.argument.layout(), frames.arena);
}

template <typename T>
T deviation_of_group(const HeldGroup& group, const Scale& scale) {
  const auto [rank, weight] = locate(Rule::kContinuous, 0.5, group.count());
  const T median = scale.blend(select_rank<T>(group, rank), weight);
  T* distances = group.values<T>();
  for (T& value : std::span(distances, group.count())) value = scale.distance(value, median);
  return scale.blend(select_rank(distances, group.count(), rank, group.scratch()), weight);
}

// The values nearest to the median have consecutive ranks, so a binary search finds where they start.
template <typename T, typename Nth>
T deviation_of_frame(std::size_t count, const Scale& scale, const Nth& nth) {
  const Position middle = locate(Rule::kContinuous, 0.5, count);
  const T median = value_at_position(middle, scale, nth);
  return value_at_position(middle, scale, [&](std::size_t rank) {
    std::size_t first = 0;
    for (std::size_t last = count - rank - 1; first < last;) {
      const std::size_t probe = (first + last) / 2;
      const T after = nth(probe + rank + 1);
      const bool moves_up = after <= median || scale.distance(after, median) < scale.distance(nth(probe), median);
      if (moves_up) {
        first = probe + 1;
      } else {
        last = probe;
      }
    }
    return std::max(scale.distance(nth(first), median), scale.distance(nth(first + rank), median));
  });
}

Vector deviations_as_result(const Vector& held, std::size_t count, const AggregateArgument& argument, Arena& arena) {
  if (argument.type.is_numeric()) return from_held(held, count, argument.layout(), arena);
  auto* intervals = arena.allocate<Interval>(count);
  for (std::size_t i = 0; i < count; ++i) intervals[i] = interval_of_micros(held.values<std::int64_t>()[i]);
  return flat_vector(intervals, held.validity);
}

Vector group_deviations(const FinishInput& input) {
  const Scale scale(input.arguments[0].type, Rule::kContinuous);
  const auto compute = [&]<typename T>(T) {
    return map_held_groups<T>(input, [&](const HeldGroup& group) { return deviation_of_group<T>(group, scale); });
  };
  const Vector held = input.arguments[0].layout().lane == Lane::kInt128 ? compute(Int128{}) : compute(std::int64_t{});
  return deviations_as_result(held, input.group_count, input.arguments[0], input.arena);
}

Vector frame_deviations(const RankedFrames& frames) {
  const Scale scale(frames.argument.type, Rule::kContinuous);
  const auto compute = [&]<typename T>(T) {
    return map_frames<T>(frames,
                         [&](std::size_t count, const auto& nth) { return deviation_of_frame<T>(count, scale, nth); });
  };
  const Vector held = frames.held.lane == Lane::kInt128 ? compute(Int128{}) : compute(std::int64_t{});
  return deviations_as_result(held, frames.counts.size(), frames.argument, frames.arena);
}

template <Rule kRule>
Recipe quantile_of(const Type& type) {
  return AggregateRecipe{.parameters = {type},
                         .result = type,
                         .accumulators = {&kHeldValues},
                         .finish = [](const FinishInput& input) { return group_quantiles(input, kRule); },
                         .facts = first_argument_facts,
                         .from_ranks = [](const RankedFrames& frames) { return frame_quantiles(frames, kRule); }};
}

// The type that has values between any two of this one.
std::optional<Type> continuous_type(const Type& type) {
  if (type.is_integer() || type == TypeId::kNull) return TypeId::kDouble;
  if (type.is_numeric() || type == TypeId::kTime || type == TypeId::kTimestampTz) return type;
  if (type == TypeId::kDate || type.is_timestamp()) return TypeId::kTimestamp;
  return std::nullopt;
}

Recipe choose_discrete(AggregateArguments arguments) { return quantile_of<Rule::kDiscrete>(arguments[0].type); }

Recipe choose_continuous(AggregateArguments arguments) {
  const std::optional<Type> type = continuous_type(arguments[0].type);
  return type ? quantile_of<Rule::kContinuous>(*type) : std::nullopt;
}

Recipe choose_median(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  if (type.is_timestamp() || type == TypeId::kInterval) return quantile_of<Rule::kContinuous>(type);
  return continuous_type(type) ? choose_continuous(arguments) : choose_discrete(arguments);
}

Recipe choose_approximate(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  if (type == TypeId::kFloat) return quantile_of<Rule::kMidpoints>(TypeId::kDouble);
  if (type == TypeId::kUBigInt) return quantile_of<Rule::kMidpoints>(TypeId::kHugeInt);
  if (type == TypeId::kNull || type == TypeId::kTinyInt || (type.is_integer() && type.range().min == 0)) {
    return quantile_of<Rule::kMidpoints>(TypeId::kBigInt);
  }
  const std::optional<Type> common = type.is_integer() || type == TypeId::kDate ? type : continuous_type(type);
  return common ? quantile_of<Rule::kMidpoints>(*common) : std::nullopt;
}

Recipe choose_reservoir(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  if (type == TypeId::kUBigInt) return quantile_of<Rule::kFloor>(TypeId::kHugeInt);
  if (type == TypeId::kNull || (type.is_integer() && type.range().min == 0))
    return quantile_of<Rule::kFloor>(TypeId::kBigInt);
  return type.is_numeric() ? quantile_of<Rule::kFloor>(type) : std::nullopt;
}

Recipe choose_deviation(AggregateArguments arguments) {
  const std::optional<Type> type = continuous_type(arguments[0].type);
  if (!type) return std::nullopt;
  return AggregateRecipe{.parameters = {*type},
                         .result = type->is_numeric() ? *type : TypeId::kInterval,
                         .accumulators = {&kHeldValues},
                         .finish = group_deviations,
                         .from_ranks = frame_deviations};
}

template <int kLeast>
Value check_fraction(std::span<const Value> constants) {
  const Value& fraction = constants[0];
  if (fraction.is_null() || !(fraction.as_floating() >= kLeast && fraction.as_floating() <= 1)) {
    throw Error(ErrorCode::kInvalidArgument, "the fraction of a quantile must be between {} and 1, not {}", kLeast,
                fraction.to_string());
  }
  if (constants.size() > 1 && (constants[1].is_null() || constants[1].as_integral() <= 0)) {
    throw Error(ErrorCode::kInvalidArgument, "the size of a sample must be positive, not {}", constants[1].to_string());
  }
  return kLeast == 0 ? Value::floating(TypeId::kDouble, std::fabs(fraction.as_floating())) : fraction;
}

}  // namespace

void add_quantile_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back(
      {.info = {.name = "median",
                .parameters = "x",
                .doc = "The middle x. Of two, it is their mean if the type has one, and otherwise the lesser.",
                .example = {"median(x) FROM (VALUES (1), (2), (5), (9)) t(x)", "3.5"}},
       .accepts = "ANY",
       .choose = choose_median});
  functions.push_back({.info = {.name = "quantile_cont",
                                .parameters = "x, fraction",
                                .doc = "The value that lies the fraction of the way through the sorted x, "
                                       "interpolated. A negative fraction counts from the greatest.",
                                .example = {"quantile_cont(x, 0.25) FROM (VALUES (10), (20)) t(x)", "12.5"}},
                       .accepts = "a number or a time, DOUBLE",
                       .choose = choose_continuous,
                       .constants = {{TypeId::kDouble}, 0, check_fraction<-1>}});
  functions.push_back({.info = {.name = "quantile_disc",
                                .aliases = {"quantile"},
                                .parameters = "x, fraction",
                                .doc = "The least x that has the fraction of all x at or below it. A negative fraction "
                                       "counts from the greatest.",
                                .example = {"quantile_disc(x, 0.5) FROM (VALUES (1), (2), (5), (9)) t(x)", "2"}},
                       .accepts = "ANY, DOUBLE",
                       .choose = choose_discrete,
                       .constants = {{TypeId::kDouble}, 0, check_fraction<-1>}});
  functions.push_back(
      {.info = {.name = "approx_quantile",
                .parameters = "x, fraction",
                .doc = "A quantile, interpolated and rounded to the type of x. It is computed from all rows.",
                .example = {"approx_quantile(x, 0.5) FROM (VALUES (1), (2), (4), (9)) t(x)", "3"}},
       .accepts = "a number or a time, DOUBLE",
       .choose = choose_approximate,
       .constants = {{TypeId::kDouble}, 0, check_fraction<0>}});
  functions.push_back(
      {.info = {.name = "reservoir_quantile",
                .parameters = "x, fraction[, sample_size]",
                .doc = "The x that lies the fraction of the way through the sorted x. The sample is always all rows.",
                .example = {"reservoir_quantile(x, 0.5) FROM (VALUES (1), (2), (9)) t(x)", "2"}},
       .accepts = "a number, DOUBLE[, BIGINT]",
       .choose = choose_reservoir,
       .constants = {{TypeId::kDouble, TypeId::kBigInt}, 1, check_fraction<0>}});
  functions.push_back({.info = {.name = "mad",
                                .parameters = "x",
                                .doc = "The median distance of x from its median. For times it is an interval.",
                                .example = {"mad(x) FROM (VALUES (1), (2), (4), (9)) t(x)", "1.5"}},
                       .accepts = "a number or a time",
                       .choose = choose_deviation});
}

}  // namespace tiercel
