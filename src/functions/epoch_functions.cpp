// Timestamps to and from counts of time since 1970.
#include "common/error.h"
#include "functions/families.h"
#include "functions/moment.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using std::int64_t;

constexpr TypeId kCountedTypes[] = {kDate, kTimestamp, kTimestampNs, kTime};

// Calls compute(nanoseconds) for each row, and gives NULL for an infinite value.
template <typename Compute>
Vector map_nanos(const Call& call, Compute compute) {
  const Type type = call.site.arguments[0].type;
  if (type == kInterval)
    return map_rows<Interval>(call, [=](Interval x) { return compute(core::interval_length(x) * 1000); });
  if (type != kTimestampNs) return map_moments(call, [=](Moment moment) { return compute(moment.micros() * 1000); });
  return map_rows<int64_t>(
      call, [=](int64_t x) { return core::is_finite_timestamp(x) ? std::optional(compute(x)) : std::nullopt; });
}

template <int64_t kUnitNanos>
Vector count_units(const Call& call) {
  const Type type = call.site.arguments[0].type;
  if (kUnitNanos >= 1000 && type == kTimestamp) {
    return map_rows<int64_t>(call, [](int64_t x) {
      constexpr int64_t kUnitMicros = std::max<int64_t>(kUnitNanos / 1000, 1);
      return core::is_finite_timestamp(x) ? std::optional(core::reduce_scale(x, kUnitMicros)) : std::nullopt;
    });
  }
  return map_nanos(call, [&](Int128 nanos) {
    const Int128 count = core::reduce_scale<Int128>(nanos, kUnitNanos);
    if (count == static_cast<int64_t>(count)) return static_cast<int64_t>(count);
    throw Error(ErrorCode::kOutOfRange, "overflow in {}(): the result is out of range for BIGINT",
                call.site.function->info->name);
  });
}

std::vector<ScalarFunction> counting_overloads(Kernel kernel) {
  const ScalarFunction counting = {.parameters = {kAnyType},
                                   .result = kBigInt,
                                   .kernel = kernel,
                                   .analyze = analyze_null_if_infinite,
                                   .can_fail = true};
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kCountedTypes, counting);
  overloads.push_back(counting);
  overloads.back().parameters = {kInterval};
  return overloads;
}

Vector nanoseconds_of_minute(const Call& call) {
  constexpr Int128 kMinute = Int128{core::kMicrosPerMinute} * 1000;
  if (call.site.arguments[0].type == kInterval) {
    return map_rows<Interval>(call, [](Interval x) { return x.micros % core::kMicrosPerMinute * 1000; });
  }
  return map_nanos(call, [](Int128 nanos) { return static_cast<int64_t>((nanos % kMinute + kMinute) % kMinute); });
}

ScalarFunction from_milliseconds() {
  return {.parameters = {kBigInt},
          .result = kTimestamp,
          .kernel = per_row([](int64_t millis) { return core::finite_timestamp(Int128{millis} * 1000); }),
          .can_fail = true};
}

core::Checked<int64_t> from_seconds(double seconds) {
  const core::Checked<Int128> micros = core::float_to_integer(seconds * 1e6);
  return micros.ok() ? core::finite_timestamp(micros.value) : core::failure<int64_t>();
}

}  // namespace

void register_epoch_functions(FunctionRegistry& registry) {
  std::vector<ScalarFunction> epoch_ms = counting_overloads(count_units<1'000'000>);
  epoch_ms.push_back(from_milliseconds());
  registry.add_scalar({.name = "epoch_ms",
                       .parameters = "x",
                       .doc = "The milliseconds since 1970, or in an interval; or, from a number, that timestamp.",
                       .example = {"epoch_ms(1500)", "1970-01-01 00:00:01.5"},
                       .trend = conversion_trend},
                      std::move(epoch_ms));
  registry.add_scalar({.name = "epoch_us",
                       .parameters = "x",
                       .doc = "The microseconds since 1970, or in an interval.",
                       .example = {"epoch_us(DATE '1970-01-02')", "86400000000"},
                       .trend = conversion_trend},
                      counting_overloads(count_units<1000>));
  registry.add_scalar({.name = "epoch_ns",
                       .parameters = "x",
                       .doc = "The nanoseconds since 1970, or in an interval.",
                       .example = {"epoch_ns(TIME '00:00:01')", "1000000000"},
                       .trend = conversion_trend},
                      counting_overloads(count_units<1>));
  registry.add_scalar({.name = "nanosecond",
                       .parameters = "x",
                       .doc = "The nanoseconds of the minute.",
                       .example = {"nanosecond(TIME '13:45:01.5')", "1500000000"}},
                      counting_overloads(nanoseconds_of_minute));
  registry.add_scalar({.name = "to_timestamp",
                       .parameters = "seconds",
                       .doc = "The TIMESTAMPTZ so many seconds after 1970.",
                       .example = {"to_timestamp(1.5)", "1970-01-01 00:00:01.5+00"},
                       .trend = conversion_trend},
                      {{.parameters = {kDouble},
                        .result = kTimestampTz,
                        .kernel = per_row([](double seconds) { return from_seconds(seconds); }),
                        .can_fail = true}});
  registry.add_scalar({.name = "make_timestamp_ms",
                       .parameters = "milliseconds",
                       .doc = "The timestamp so many milliseconds after 1970.",
                       .example = {"make_timestamp_ms(1500)", "1970-01-01 00:00:01.5"},
                       .trend = conversion_trend},
                      {from_milliseconds()});
  registry.add_scalar({.name = "make_timestamp_ns",
                       .parameters = "nanoseconds",
                       .doc = "The TIMESTAMP_NS so many nanoseconds after 1970.",
                       .example = {"make_timestamp_ns(1)", "1970-01-01 00:00:00.000000001"},
                       .trend = conversion_trend},
                      {{.parameters = {kBigInt},
                        .result = kTimestampNs,
                        .kernel = per_row([](int64_t nanos) { return core::finite_timestamp(nanos); }),
                        .can_fail = true}});
}

}  // namespace tiercel
