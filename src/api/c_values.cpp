#include "api/c_values.h"

#include <algorithm>

#include "api/c_error.h"
#include "types/string_ref.h"
#include "types/text.h"

namespace tiercel {

Int128 checked_integral(const Type& type, Int128 value) {
  if (!type.range().contains(value))
    throw Error(ErrorCode::kOutOfRange, "the value is out of range for {}", type.name());
  return value;
}

Value decimal_value(const tiercel_decimal& decimal) {
  const auto unscaled = static_cast<Int128>(static_cast<UInt128>(decimal.high) << 64 | decimal.low);
  for (int precision = std::max(decimal.scale, 1); decimal.scale >= 0 && precision <= kMaxDecimalPrecision;
       ++precision) {
    const Type type = Type::decimal(precision, decimal.scale);
    if (type.range().contains(unscaled)) return Value::integral(type, unscaled);
  }
  throw Error(ErrorCode::kOutOfRange, "a DECIMAL has at most {0} digits, and a scale from 0 to {0}",
              kMaxDecimalPrecision);
}

std::string_view checked_bytes(const void* bytes, std::size_t size) {
  if (size > kMaxStringBytes) {
    throw Error(ErrorCode::kLimitExceeded, "a value has at most {} bytes, not {}", kMaxStringBytes, size);
  }
  return size == 0 ? "" : std::string_view(static_cast<const char*>(not_null(bytes, "the value")), size);
}

std::string_view checked_text(const char* text, std::size_t size) {
  const std::string_view bytes = checked_bytes(text, size);
  if (!is_valid_utf8(bytes))
    throw Error(ErrorCode::kConversion, "the text is not valid UTF-8").hint("pass it as a blob");
  return bytes;
}

std::string_view checked_name(const char* name) {
  const std::string_view text = not_null(name, "name");
  if (text.empty() || !is_valid_utf8(text)) throw Error(ErrorCode::kInvalidArgument, "the name is empty or not UTF-8");
  return text;
}

}  // namespace tiercel
