#include "functions/row_adapter.h"

#include <algorithm>

#include "common/error.h"
#include "functions/arithmetic_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Long values are cut, between two characters.
std::string describe_argument(const Call& call, std::size_t argument, std::size_t row) {
  constexpr std::size_t kMaxBytes = 200;
  const Value value = value_at(call.arguments[argument], call.site.arguments[argument].type, row);
  std::string text = value.type().is_numeric() ? value.to_string() : value.to_sql();
  if (text.size() <= kMaxBytes) return text;
  std::size_t size = kMaxBytes;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "...";
}

std::string describe_call(const Call& call, std::size_t row) {
  const std::string_view name = call.site.function->info->name;
  if ((name.front() < 'a' || name.front() > 'z') && call.arguments.size() == 2) {
    return fmt::format("{} {} {}", describe_argument(call, 0, row), name, describe_argument(call, 1, row));
  }
  std::string text = std::string(name) + "(";
  for (std::size_t i = 0; i < call.arguments.size(); ++i)
    text += (i == 0 ? "" : ", ") + describe_argument(call, i, row);
  return text + ")";
}

[[noreturn]] void throw_cast_error(const Call& call, std::size_t row, core::Status status) {
  throw Error(ErrorCode::kConversion, "could not convert {} from {} to {}{}", describe_argument(call, 0, row),
              call.site.arguments.front().type.name(), call.site.type.name(),
              status == core::Status::kOutOfRange ? ": it is out of range" : "")
      .hint("TRY_CAST gives NULL for a value that does not convert");
}

}  // namespace

Vector change_lane(Vector vector, std::size_t row_count, Lane lane, Arena& arena) {
  if (vector.lane == lane) return vector;
  if (!vector.is_constant()) return to_lane(vector, row_count, lane, arena);
  vector = to_lane(vector, 1, lane, arena);
  vector.form = VectorForm::kConstant;
  return vector;
}

IntegerRange measure_argument(const Call& call, std::size_t argument) {
  const Vector& vector = call.arguments[argument];
  if (vector.is_constant()) return bound_argument(call, argument);
  const IntegerRange range = measure_range(vector, call.row_count);
  return range.empty() ? IntegerRange{0, 0} : range;
}

IntegerRange bound_argument(const Call& call, std::size_t argument) {
  const Vector& vector = call.arguments[argument];
  if (vector.is_constant()) return {constant_integer(vector), constant_integer(vector)};
  const IntegerRange range = call.site.range_of(argument).intersect(lane_range(vector.lane));
  return range.empty() ? IntegerRange{0, 0} : range;
}

std::optional<IntegerRange> argument_within(const Call& call, std::size_t argument, const IntegerRange& limits) {
  if (!call.site.use_fast_paths) return std::nullopt;
  IntegerRange range = bound_argument(call, argument);
  if (!limits.contains(range)) range = measure_argument(call, argument);
  return limits.contains(range) ? std::optional(range) : std::nullopt;
}

std::uint64_t* copy_active_rows(const Call& call) {
  auto* rows = call.arena.allocate<std::uint64_t>(mask_words(call.row_count));
  fill_mask(rows, call.row_count);
  intersect_mask(rows, call.active, call.row_count);
  return rows;
}

void check_result_size(UInt128 bytes) {
  if (bytes > kMaxStringBytes) {
    throw Error(ErrorCode::kOutOfRange, "cannot create a string of more than {} bytes", kMaxStringBytes);
  }
}

char* allocate_result_text(UInt128 bytes, Arena& arena) {
  check_result_size(bytes);
  return arena.allocate_text(static_cast<std::size_t>(bytes));
}

std::string_view keep_text(std::string_view text, Arena& arena) {
  char* bytes = allocate_result_text(text.size(), arena);
  std::ranges::copy(text, bytes);
  return {bytes, text.size()};
}

void throw_row_error(const Call& call, std::size_t row, core::Status status) {
  if (call.site.function->info == nullptr) throw_cast_error(call, row, status);
  const std::string text = describe_call(call, row);
  switch (status) {
    case core::Status::kDivisionByZero:
      throw Error(ErrorCode::kDivisionByZero, "division by zero in {}", text)
          .hint("to get NULL, divide by NULLIF(divisor, 0)");
    case core::Status::kOutOfRange:
      throw Error(ErrorCode::kOutOfRange, "overflow in {}: the result is out of range for {}", text,
                  call.site.type.name());
    default:
      throw Error(ErrorCode::kInvalidArgument, "invalid argument in {}", text);
  }
}

void add_for_types(std::vector<ScalarFunction>& overloads, std::span<const TypeId> types,
                   const ScalarFunction& overload) {
  for (const Type type : types) {
    ScalarFunction& copy = overloads.emplace_back(overload);
    std::ranges::replace(copy.parameters, kAnyType, type);
    if (copy.result == kAnyType) copy.result = type;
  }
}

}  // namespace tiercel
