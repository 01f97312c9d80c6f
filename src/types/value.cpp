#include "types/value.h"

#include <bit>
#include <cmath>

#include "common/keywords.h"
#include "types/nested_text.h"
#include "types/text.h"
#include "types/vector_hash.h"

namespace tiercel {
namespace {

template <typename T>
int three_way(T a, T b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

std::string quoted(std::string_view text) { return syntax::in_quotes(text, '\''); }

}  // namespace

Value Value::null(Type type) {
  Value result;
  result.type_ = std::move(type);
  return result;
}

Value Value::boolean(bool value) { return integral(TypeId::kBoolean, value ? 1 : 0); }

Value Value::bigint(std::int64_t value) { return integral(TypeId::kBigInt, value); }

Value Value::integral(Type type, Int128 value) {
  Value result = null(std::move(type));
  result.is_null_ = false;
  result.integral_ = value;
  return result;
}

Value Value::floating(Type type, double value) {
  Value result = integral(std::move(type), 0);
  result.floating_ = result.type_ == TypeId::kFloat ? static_cast<float>(value) : value;
  return result;
}

Value Value::interval(Interval value) {
  Value result = integral(TypeId::kInterval, 0);
  result.interval_ = value;
  return result;
}

Value Value::varchar(std::string value) { return bytes(TypeId::kVarchar, std::move(value)); }

Value Value::blob(std::string value) { return bytes(TypeId::kBlob, std::move(value)); }

Value Value::bytes(Type type, std::string value) {
  Value result = integral(std::move(type), 0);
  result.string_ = std::move(value);
  return result;
}

std::string Value::to_string() const {
  if (is_null_) return "NULL";
  if (type_.is_nested()) return nested_to_text(*this);
  if (type_ == TypeId::kEnum) return type_.labels()[static_cast<std::size_t>(integral_)];
  char text[kMaxFormattedBytes];
  switch (type_.id()) {
    case TypeId::kFloat:
      return {text, format_float(static_cast<float>(floating_), text)};
    case TypeId::kDouble:
      return {text, format_double(floating_, text)};
    case TypeId::kInterval:
      return {text, format_interval(interval_, text)};
    case TypeId::kVarchar:
    case TypeId::kJson:
      return string_;
    case TypeId::kBlob:
      return format_blob(string_);
    default:
      return {text, format_integral(type_, integral_, text)};
  }
}

std::string Value::to_sql() const {
  if (is_null_ || type_.id() == TypeId::kBoolean) return to_string();
  if (type_.is_numeric() && (!type_.is_floating() || std::isfinite(floating_))) return to_string();
  if (type_.id() == TypeId::kVarchar) return quoted(string_);
  if (type_.is_nested() || type_ == TypeId::kEnum) return "CAST(" + quoted(to_string()) + " AS " + type_.name() + ')';
  return type_.name() + ' ' + quoted(to_string());
}

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_ || is_null_ != other.is_null_) return false;
  if (is_null_) return true;
  if (type_.is_string()) return string_ == other.string_;
  if (type_.is_floating())
    return std::bit_cast<std::uint64_t>(floating_) == std::bit_cast<std::uint64_t>(other.floating_);
  if (type_.is_integral()) return integral_ == other.integral_;
  return std::bit_cast<Int128>(interval_) == std::bit_cast<Int128>(other.interval_);
}

std::uint64_t Value::hash() const {
  if (is_null_) return core::kNullHash;
  if (type_.is_string()) return hash_string(StringRef(string_));
  if (type_.is_floating()) return core::hash_word(std::bit_cast<std::uint64_t>(floating_));
  return core::hash_int128(type_.is_integral() ? integral_ : core::interval_length(interval_));
}

int compare(const Value& a, const Value& b) {
  if (a.type_.is_string()) return a.string_.compare(b.string_);
  if (a.type_.is_integral()) return three_way(a.integral_, b.integral_);
  if (!a.type_.is_floating()) return three_way(core::interval_length(a.interval_), core::interval_length(b.interval_));
  const bool a_is_nan = std::isnan(a.floating_);
  const bool b_is_nan = std::isnan(b.floating_);
  return a_is_nan || b_is_nan ? three_way(a_is_nan, b_is_nan) : three_way(a.floating_, b.floating_);
}

}  // namespace tiercel
