// strftime() and strptime(). The format is a constant, and is read once for a batch.
#include "common/error.h"
#include "functions/families.h"
#include "functions/moment.h"
#include "functions/time_format.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using std::int64_t;

// Nothing if it is NULL, which makes the call NULL.
std::optional<TimeFormat> bind_format(Binding& binding, std::size_t argument) {
  const Value* format = binding.arguments[argument].constant;
  if (format == nullptr) {
    throw Error(ErrorCode::kInvalidQuery, "the format of {}() must be a constant", binding.function->info->name);
  }
  if (!format->is_null()) return TimeFormat(format->as_string());
  binding.constant = Value::null(binding.result);
  return std::nullopt;
}

std::string_view format_text(const Call& call, std::size_t argument) {
  return call.arguments[argument].values<StringRef>()[0].view();
}

std::optional<NanoMoment> to_nano_moment(const Type& type, int64_t value) {
  constexpr int64_t kNanosPerDay = core::kMicrosPerDay * 1000;
  if (type == kTimestampNs && core::is_finite_timestamp(value)) {
    const int64_t days = core::floor_divide(value, kNanosPerDay);
    return NanoMoment{days, value - days * kNanosPerDay};
  }
  const std::optional<Moment> moment = to_moment(type, value);
  return moment ? std::optional(NanoMoment{moment->days, moment->time * 1000}) : std::nullopt;
}

template <std::size_t kFormatIndex>
Vector format_moments(const Call& call) {
  const TimeFormat format(format_text(call, kFormatIndex));
  const Type type = call.site.arguments[1 - kFormatIndex].type;
  const Vector values = argument_in_lane(call, 1 - kFormatIndex, Lane::kInt64);
  char* const buffer = allocate_result_text(format.max_bytes(), call.arena);
  // Rows often come in the order of time, so the last text serves until the finest field of the format changes.
  const int64_t resolution = call.site.use_fast_paths ? format.resolution_nanos() : 1;
  std::string_view text;
  NanoMoment text_start = {.nanos = -resolution};
  return compute_rows(call, [&](std::size_t row) -> std::string_view {
    const int64_t value = values.values<int64_t>()[values.is_constant() ? 0 : row];
    const std::optional<NanoMoment> moment = to_nano_moment(type, value);
    if (!moment) return value < 0 ? "-infinity" : "infinity";
    const auto since_start = static_cast<std::uint64_t>(moment->nanos - text_start.nanos);
    if (moment->days == text_start.days && since_start < static_cast<std::uint64_t>(resolution)) return text;
    text_start = {moment->days, moment->nanos - moment->nanos % resolution};
    text = {buffer, format.write(*moment, type == kTimestampTz, buffer)};
    if (text.size() > StringRef::kInlineBytes) text = keep_text(text, call.arena);
    return text;
  });
}

template <std::size_t kFormatIndex>
void add_formatting_overloads(std::vector<ScalarFunction>& overloads) {
  constexpr TypeId kTypes[] = {kDate, kTimestamp, kTimestampTz, kTimestampNs};
  ScalarFunction formatting = {.parameters = {kAnyType, kAnyType},
                               .result = kVarchar,
                               .kernel = format_moments<kFormatIndex>,
                               .bind = [](Binding& binding) { bind_format(binding, kFormatIndex); },
                               .folded_argument = kFormatIndex};
  formatting.parameters[kFormatIndex] = kVarchar;
  add_for_types(overloads, kTypes, formatting);
}

template <bool kNullOnError>
Vector parse_moments(const Call& call) {
  const TimeFormat format(format_text(call, 1));
  return map_rows<std::string_view>(call, [&](std::string_view text) {
    const std::optional<int64_t> ticks = format.parse(text);
    if (ticks || kNullOnError) return ticks;
    throw Error(ErrorCode::kConversion, "could not parse \"{:.200}\" with the format \"{}\"", text,
                format_text(call, 1))
        .hint("try_strptime() gives NULL for text that does not fit");
  });
}

template <bool kNullOnError>
ScalarFunction parsing_function() {
  return {.parameters = {kVarchar, kVarchar},
          .result = kTimestamp,
          .kernel = parse_moments<kNullOnError>,
          .bind =
              [](Binding& binding) {
                if (const std::optional<TimeFormat> format = bind_format(binding, 1))
                  binding.result = format->parsed_type();
              },
          .analyze = [](CallSite& site) { site.facts.nullable = site.facts.nullable || kNullOnError; },
          .folded_argument = 1,
          .can_fail = !kNullOnError};
}

}  // namespace

void register_time_format_functions(FunctionRegistry& registry) {
  std::vector<ScalarFunction> formatting;
  add_formatting_overloads<1>(formatting);
  add_formatting_overloads<0>(formatting);
  registry.add_scalar(
      {.name = "strftime",
       .parameters = "x, format",
       .doc = "A date or timestamp as text in a [format](sql.md#time-formats), which may also come first.",
       .example = {"strftime(DATE '2024-08-15', '%a %-d %B %Y')", "Thu 15 August 2024"},
       .trend = time_format_trend},
      std::move(formatting));
  registry.add_scalar({.name = "strptime",
                       .parameters = "text, format",
                       .doc = "The timestamp that the text spells in a [format](sql.md#time-formats).",
                       .example = {"strptime('15/8/24 1:45 pm', '%d/%m/%y %I:%M %p')", "2024-08-15 13:45:00"}},
                      {parsing_function<false>()});
  registry.add_scalar({.name = "try_strptime",
                       .parameters = "text, format",
                       .doc = "As strptime, but NULL if the text does not fit.",
                       .example = {"try_strptime('31 Feb', '%d %b') IS NULL", "true"}},
                      {parsing_function<true>()});
}

}  // namespace tiercel
