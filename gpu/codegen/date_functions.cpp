// Parts of dates and timestamps, and moving them. An interval must be a constant.
#include <algorithm>

#include "gpu/codegen/call_writer.h"
#include "types/core/date_part.h"

namespace tiercel::gpu {
namespace {

using enum Form;

// In the order of core::DatePart.
constexpr std::string_view kPartNames[] = {
    "millennium", "century", "decade",   "year", "quarter", "month",  "day",    "dayofweek",   "dayofyear",  "isodow",
    "week",       "isoyear", "yearweek", "era",  "hour",    "minute", "second", "millisecond", "microsecond"};
static_assert(std::size(kPartNames) == static_cast<std::size_t>(core::DatePart::kEpoch));

std::optional<std::string> part_named(std::string_view name) {
  const auto* found = std::ranges::find(kPartNames, name);
  if (found == std::end(kPartNames)) return std::nullopt;
  return fmt::format("core::DatePart({})", found - kPartNames);
}

std::optional<Scalar> write_part(CallWriter& call) {
  const std::optional<std::string> part = part_named(call.name());
  if (part && call.type_of(0) == TypeId::kDate) {
    const std::string days = call.as(0, kInt32);
    return call.result(fmt::format("core::date_part({}, {}, 0)", *part, days),
                       fmt::format("core::is_finite_date({})", days));
  }
  if (!part || call.type_of(0) != TypeId::kTimestamp) return std::nullopt;
  const std::string micros = call.as(0, kInt64);
  return call.result(
      fmt::format("core::date_part({0}, core::floor_divide({1}, core::kMicrosPerDay), core::time_of_day({1}))", *part,
                  micros),
      fmt::format("core::is_finite_timestamp({})", micros));
}

std::optional<Scalar> write_truncation(CallWriter& call) {
  const Value* name = call.constant(0);
  const std::optional<std::string> part = name != nullptr ? part_named(name->as_string()) : std::nullopt;
  if (!part || call.type_of(1) != TypeId::kTimestamp) return std::nullopt;
  return call.checked(fmt::format("core::truncate_timestamp({}, {})", *part, call.as(1, kInt64)));
}

std::optional<Scalar> write_shift(CallWriter& call, const Type& moved_type) {
  const std::size_t moved = call.type_of(0) == moved_type ? 0 : 1;
  const std::string_view sign = call.name() == "+" ? "" : "-";
  if (call.type_of(moved) != moved_type || (call.name() != "+" && call.name() != "-")) return std::nullopt;
  if (moved_type == TypeId::kDate) {
    const std::string date = call.as(moved, kInt32);
    return call.checked(fmt::format("core::add_days({}, {}{})", date, sign, call.as(1 - moved, kInt64)));
  }
  const Value* interval = call.constant(1 - moved);
  if (interval == nullptr) return std::nullopt;
  const std::string timestamp = call.as(moved, kInt64);
  return call.checked(fmt::format("core::add_interval({}, {}, {}1)", timestamp,
                                  call.writer().constant("Interval", interval->as_interval()), sign));
}

}  // namespace

std::optional<Scalar> write_date_function(CallWriter& call) {
  if (call.core() == "date_part") return write_part(call);
  if (call.core() == "truncate_timestamp") return write_truncation(call);
  if (call.core() == "add_days") return write_shift(call, TypeId::kDate);
  if (call.core() == "add_interval") return write_shift(call, TypeId::kTimestamp);
  return std::nullopt;
}

}  // namespace tiercel::gpu
