// The casts. Each kernel serves a class of types and reads the exact ones from its call site.
#include <algorithm>
#include <array>
#include <bit>

#include "functions/integer_arithmetic.h"
#include "functions/nested/nested_support.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::Checked;

const Type& source_type(const CallSite& site) { return site.arguments.front().type; }

// Calls visit(T{}) with float or double.
template <typename Visit>
Vector dispatch_float(const Type& type, Visit visit) {
  return type == kFloat ? visit(float{}) : visit(double{});
}

// Among booleans, integers and decimals. A cast to BOOLEAN is another matter.

Int128 scale_factor(const CallSite& site) {
  return core::power_of_ten(std::abs(site.type.scale() - source_type(site).scale()));
}

// Multiplies the argument by a positive factor, if no product can lie outside `limits`.
std::optional<Vector> multiply_within(const Call& call, Int128 factor, const IntegerRange& limits) {
  const auto range =
      argument_within(call, 0, factor == 1 ? limits : IntegerRange{limits.min / factor, limits.max / factor});
  if (!range) return std::nullopt;
  if (factor == 1) return Vector{.data = call.arguments[0].data, .lane = call.arguments[0].lane};
  const IntegerRange all = range->unite({range->min * factor, range->max * factor}).unite({factor, factor});
  return compute_within(all, Arithmetic::kMultiply, call.arguments[0],
                        constant_vector(Value::integral(kHugeInt, factor), call.arena), call);
}

Vector raise_scale(const Call& call) {
  const Int128 factor = scale_factor(call.site);
  const IntegerRange limits = call.site.type.range();
  if (const std::optional<Vector> result = multiply_within(call, factor, limits)) return *result;
  return map_rows<Int128>(call,
                          [=](Int128 x) { return core::within(core::multiply(x, factor), limits.min, limits.max); });
}

void analyze_raise_scale(CallSite& site) {
  const Int128 factor = scale_factor(site);
  site.expect_range(result_range(Arithmetic::kMultiply, site.range_of(0), {factor, factor}));
  site.is_identity = factor == 1 && !site.can_fail;
}

template <typename T>
Vector reduce_scale_in(const Call& call, T factor) {
  return map_rows<T>(call, [factor, limits = call.site.type.range()](T x) {
    return core::within<T>({core::reduce_scale(x, factor)}, limits.min, limits.max);
  });
}

Vector reduce_scale(const Call& call) {
  const Int128 factor = scale_factor(call.site);
  if (call.arguments[0].lane == Lane::kInt128 || factor > INT64_MAX) return reduce_scale_in(call, factor);
  return reduce_scale_in(call, static_cast<std::int64_t>(factor));
}

void analyze_reduce_scale(CallSite& site) {
  const Int128 factor = scale_factor(site);
  site.expect_range(
      IntegerRange{core::reduce_scale(site.range_of(0).min, factor), core::reduce_scale(site.range_of(0).max, factor)});
}

Vector to_boolean(const Call& call) {
  if (!source_type(call.site).is_floating()) return map_rows<Int128>(call, [](Int128 x) { return x != 0; });
  return dispatch_float(source_type(call.site),
                        [&]<typename T>(T) { return map_rows<T>(call, [](T x) { return x != 0; }); });
}

// To and from floating point.

Vector exact_to_float(const Call& call) {
  const Int128 factor = core::power_of_ten(source_type(call.site).scale());
  const IntegerRange one_step = factor == 1 ? lane_range(Lane::kInt64)
                                            : IntegerRange{-core::kExactIntegers<double>, core::kExactIntegers<double>};
  if (call.site.type == kDouble && argument_within(call, 0, one_step)) {
    const Vector integers = argument_in_lane(call, 0, std::min(call.arguments[0].lane, Lane::kInt64));
    return integers_to_doubles(integers, static_cast<double>(factor), call.row_count, call.arena);
  }
  return dispatch_float(call.site.type, [&]<typename T>(T) {
    return map_rows<Int128>(call, [factor](Int128 x) { return core::decimal_to_float<T>(x, factor); });
  });
}

template <typename Result, typename Float>
Vector float_to_exact_in(const Call& call) {
  const bool is_integer = call.site.type.is_integer();
  const auto factor = static_cast<double>(core::power_of_ten(call.site.type.scale()));
  return map_rows<Float>(call, [=, limits = call.site.type.range()](Float x) {
    return core::within<Result>(is_integer ? core::float_to_integer(x) : core::float_to_decimal(x, factor), limits.min,
                                limits.max);
  });
}

Vector float_to_exact(const Call& call) {
  return dispatch_float(source_type(call.site), [&]<typename T>(T) {
    return call.site.type.full_lane() == Lane::kInt128 ? float_to_exact_in<Int128, T>(call)
                                                       : float_to_exact_in<std::int64_t, T>(call);
  });
}

// Between dates and timestamps.

Vector date_to_timestamp(const Call& call) {
  constexpr IntegerRange kFinite = {1 - core::kInfiniteTimestamp, core::kInfiniteTimestamp - 1};
  if (const std::optional<Vector> result = multiply_within(call, core::kMicrosPerDay, kFinite)) return *result;
  return map_rows<std::int32_t>(call, [](std::int32_t days) { return core::date_to_timestamp(days); });
}

void analyze_date_to_timestamp(CallSite& site) {
  site.expect_range(result_range(Arithmetic::kMultiply, site.range_of(0), {core::kMicrosPerDay, core::kMicrosPerDay}));
  if (site.can_fail) site.facts.range = site.type.range();
}

void analyze_timestamp_to_date(CallSite& site) {
  site.expect_range(IntegerRange{core::timestamp_to_date(static_cast<std::int64_t>(site.range_of(0).min)),
                                 core::timestamp_to_date(static_cast<std::int64_t>(site.range_of(0).max))});
}

template <typename Convert>
Vector convert_timestamps(const Call& call, Convert convert) {
  const Type& from = source_type(call.site);
  return map_rows<std::int64_t>(call, [=](std::int64_t x) {
    Checked<std::int64_t> micros = {from == kTimestampNs ? core::nanos_to_micros(x) : x};
    if (from == kDate) micros = core::date_to_timestamp(static_cast<std::int32_t>(x));
    return micros.ok() ? convert(micros.value) : micros;
  });
}

// The casts that change the unit, or take a part.
Vector convert_moment(const Call& call) {
  const Type to = call.site.type;
  if (to == kDate || to == kTime) {
    // Rounding nanoseconds first could pass midnight.
    const std::int64_t unit = source_type(call.site) == kTimestampNs ? 1000 : 1;
    return map_rows<std::int64_t>(call, [=](std::int64_t x) -> Checked<std::int64_t> {
      const bool finite = core::is_finite_timestamp(x);
      const std::int64_t micros = finite ? core::floor_divide(x, unit) : x;
      if (to == kDate) return {core::timestamp_to_date(micros)};
      return finite ? Checked<std::int64_t>{core::time_of_day(micros)} : core::failure<std::int64_t>();
    });
  }
  if (to == kTimestampNs) return convert_timestamps(call, core::micros_to_nanos);
  const std::int64_t unit = to == kTimestampS ? core::kMicrosPerSecond : to == kTimestampMs ? 1000 : 1;
  return convert_timestamps(call, [unit](std::int64_t micros) { return core::round_timestamp(micros, unit); });
}

// Between UUIDs and their 16 bytes.

Vector uuid_to_blob(const Call& call) {
  return map_rows<Int128>(call, [&](Int128 uuid) {
    auto bytes = std::bit_cast<std::array<char, sizeof(Int128)>>(uuid ^ kInt128Min);
    std::ranges::reverse(bytes);
    return keep_text({bytes.data(), bytes.size()}, call.arena);
  });
}

Vector blob_to_uuid(const Call& call) {
  return map_rows<std::string_view>(call, [](std::string_view blob) -> Checked<Int128> {
    std::array<char, sizeof(Int128)> bytes{};
    if (blob.size() != bytes.size()) return core::failure<Int128>(core::Status::kInvalid);
    std::ranges::reverse_copy(blob, bytes.begin());
    return {std::bit_cast<Int128>(bytes) ^ kInt128Min};
  });
}

// To and from text.

template <typename T, typename Format>
Vector format_rows(const Call& call, Format format) {
  char buffer[kMaxFormattedBytes];
  return map_rows<T>(call, [&](T value) {
    const std::string_view text(buffer, static_cast<std::size_t>(format(value, buffer) - buffer));
    return text.size() <= StringRef::kInlineBytes ? text : keep_text(text, call.arena);
  });
}

Vector to_text(const Call& call) {
  const Type& from = source_type(call.site);
  switch (from.id()) {
    case kFloat:
      return format_rows<float>(call, format_float);
    case kDouble:
      return format_rows<double>(call, format_double);
    case kInterval:
      return format_rows<Interval>(call, format_interval);
    case kBlob:
      return map_rows<std::string_view>(call,
                                        [&](std::string_view x) { return keep_text(format_blob(x), call.arena); });
    default:
      return format_rows<Int128>(call, [&](Int128 x, char* out) { return format_integral(from, x, out); });
  }
}

void analyze_to_text(CallSite& site) {
  if (source_type(site) != kBlob) site.facts.max_string_bytes = kMaxFormattedBytes;
}

template <typename T, typename Parse>
Vector parse_rows(const Call& call, Parse parse) {
  return map_rows<std::string_view>(call, [&](std::string_view text) {
    Checked<T> result;
    if (!parse(text, result.value)) result.status = core::Status::kInvalid;
    return result;
  });
}

Vector from_text(const Call& call) {
  const Type& to = call.site.type;
  if (to.is_timestamp()) {
    return parse_rows<std::int64_t>(
        call, [&](std::string_view text, std::int64_t& x) { return parse_timestamp_as(to.id(), text, x); });
  }
  switch (to.id()) {
    case kBoolean:
      return parse_rows<bool>(call, parse_boolean);
    case kDecimal:
      return parse_rows<Int128>(
          call, [&](std::string_view text, Int128& x) { return parse_decimal(text, to.precision(), to.scale(), x); });
    case kDate:
      return parse_rows<std::int32_t>(call, parse_date);
    case kTime:
      return parse_rows<std::int64_t>(call, parse_time);
    case kUuid:
      return parse_rows<Int128>(call, parse_uuid);
    case kFloat:
      return parse_rows<float>(call, parse_float);
    case kDouble:
      return parse_rows<double>(call, parse_double);
    case kInterval:
      return parse_rows<Interval>(call, parse_interval);
    case kBlob:
      return parse_rows<std::string_view>(call, [&](std::string_view text, std::string_view& blob) {
        std::string bytes;
        if (!parse_blob(text, bytes)) return false;
        blob = keep_text(bytes, call.arena);
        return true;
      });
    default:
      return parse_rows<Int128>(call, [limits = to.range()](std::string_view text, Int128& x) {
        return parse_integer(text, x) && limits.contains(x);
      });
  }
}

Vector refuse(const Call& call) {
  compute_rows(call, [](std::size_t) { return core::failure<bool>(core::Status::kInvalid); });
  return flatten(null_vector(call.site.type.full_lane()), call.row_count, call.arena);
}

const ScalarFunction& numeric_cast(const Type& from, const Type& to) {
  static const ScalarFunction kToBoolean = {.kernel = to_boolean};
  static const ScalarFunction kFloatToDouble = {.kernel = per_row([](float x) { return double{x}; })};
  static const ScalarFunction kDoubleToFloat = {.kernel = per_row([](double x) { return core::double_to_float(x); }),
                                                .core = "double_to_float",
                                                .can_fail = true};
  static const ScalarFunction kFloatToExact = {.kernel = float_to_exact, .core = "float_to_decimal", .can_fail = true};
  static const ScalarFunction kExactToFloat = {.kernel = exact_to_float, .core = "decimal_to_float", .is_cheap = true};
  static const ScalarFunction kRaiseScale = {
      .kernel = raise_scale, .analyze = analyze_raise_scale, .core = "multiply", .is_cheap = true};
  static const ScalarFunction kReduceScale = {
      .kernel = reduce_scale, .analyze = analyze_reduce_scale, .core = "reduce_scale"};

  if (to == kBoolean) return kToBoolean;
  if (from.is_floating()) return to == kDouble ? kFloatToDouble : to == kFloat ? kDoubleToFloat : kFloatToExact;
  if (to.is_floating()) return kExactToFloat;
  return to.scale() >= from.scale() ? kRaiseScale : kReduceScale;
}

const ScalarFunction& moment_cast(const Type& from, const Type& to) {
  static const ScalarFunction kToTimestamp = {
      .kernel = date_to_timestamp, .analyze = analyze_date_to_timestamp, .core = "date_to_timestamp", .is_cheap = true};
  static const ScalarFunction kToDate = {.kernel = per_row([](std::int64_t x) { return core::timestamp_to_date(x); }),
                                         .analyze = analyze_timestamp_to_date,
                                         .core = "timestamp_to_date"};
  static const ScalarFunction kRelabel = {.analyze = [](CallSite& site) {
    site.facts = site.arguments[0].facts;
    site.is_identity = true;
  }};
  static const ScalarFunction kConvert = {.kernel = convert_moment, .can_fail = true};

  if (from == kTimestampNs || to == kTimestampNs || to == kTime) return kConvert;
  if (from == kDate) return kToTimestamp;
  if (to == kDate) return kToDate;
  return to == kTimestamp || to == kTimestampTz ? kRelabel : kConvert;
}

}  // namespace

const ScalarFunction& cast_function(const Type& from, const Type& to) {
  static const ScalarFunction kToText = {.kernel = to_text, .analyze = analyze_to_text};
  static const ScalarFunction kFromText = {.kernel = from_text, .can_fail = true};
  static const ScalarFunction kUuidToBlob = {.kernel = uuid_to_blob};
  static const ScalarFunction kBlobToUuid = {.kernel = blob_to_uuid, .can_fail = true};
  static const ScalarFunction kRefuse = {.kernel = refuse,
                                         .analyze = [](CallSite& site) { site.can_fail = source_type(site) != kNull; }};

  const auto is_number = [](const Type& type) { return type.is_numeric() || type == kBoolean; };
  if (from == kNull || to == kNull) return kRefuse;
  if (const ScalarFunction* composite = composite_cast(from, to)) return *composite;
  if (to == kVarchar) return kToText;
  if (from == kVarchar) return kFromText;
  if (is_number(from) && is_number(to)) return numeric_cast(from, to);
  if (from.is_timestamp() ? to.is_timestamp() || to == kDate || to == kTime : from == kDate && to.is_timestamp()) {
    return moment_cast(from, to);
  }
  if (from == kUuid && to == kBlob) return kUuidToBlob;
  return from == kBlob && to == kUuid ? kBlobToUuid : kRefuse;
}

}  // namespace tiercel
