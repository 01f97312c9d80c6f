#include "types/packed_item.h"

#include "common/error.h"
#include "types/value.h"
#include "types/vector.h"

namespace tiercel {
namespace packed {
namespace {

constexpr char kAfterZero = '\xff';

[[noreturn]] void throw_damaged() { throw Error(ErrorCode::kCorruptFile, "a nested value is damaged"); }

std::size_t text_item_bytes(std::string_view bytes) {
  for (std::size_t end = 1;; end += 2) {
    end = bytes.find(kEnd, end);
    if (end == std::string_view::npos) throw_damaged();
    if (end + 1 == bytes.size() || bytes[end + 1] != kAfterZero) return end + 1;
  }
}

}  // namespace

std::size_t item_bytes(const Type& type, std::string_view bytes) {
  if (const std::optional<std::size_t> fixed = type.packed_bytes()) {
    if (*fixed > bytes.size()) throw_damaged();
    return *fixed;
  }
  if (bytes.empty()) throw_damaged();
  if (is_null(bytes)) return 1;
  if (!type.is_nested()) return text_item_bytes(bytes);
  std::size_t end = 1;
  if (type.has_fields()) {
    for (const Field& field : type.fields()) end += item_bytes(field.type, bytes.substr(end));
    return end;
  }
  const Type& element = type.element();
  const std::size_t stride = element.packed_bytes().value_or(0);
  while (end < bytes.size() && bytes[end] != kEnd) end += stride != 0 ? stride : item_bytes(element, bytes.substr(end));
  if (end >= bytes.size()) throw_damaged();
  return end + 1;
}

std::size_t count_items(const Type& element, std::string_view list) {
  if (const std::optional<std::size_t> stride = element.packed_bytes()) return list.size() / *stride;
  std::size_t count = 0;
  for (; !list.empty(); ++count) take_item(element, list);
  return count;
}

std::string_view comparable(const Type& type, std::string_view item) {
  using namespace std::string_view_literals;
  constexpr std::string_view kNegativeZero = "\x01\x7f\xff\xff\xff\xff\xff\xff\xff"sv;
  constexpr std::string_view kZero = "\x01\x80\0\0\0\0\0\0\0"sv;
  if (type.is_floating() && kNegativeZero.starts_with(item)) return kZero.substr(0, item.size());
  return type == TypeId::kInterval ? item.substr(0, 1 + sizeof(Int128)) : item;
}

std::size_t string_item_bytes(const Type& type, std::string_view value) {
  if (type.is_nested()) return value.size() + (type.has_elements() ? 2 : 1);
  if (value.find(kEnd) == std::string_view::npos) return value.size() + 2;
  return value.size() + 2 + static_cast<std::size_t>(std::ranges::count(value, kEnd));
}

char* write_string_item(const Type& type, std::string_view value, char* out) {
  *out++ = kValue;
  for (std::size_t zero = 0; !type.is_nested() && (zero = value.find(kEnd)) != std::string_view::npos;) {
    out = std::copy_n(value.data(), zero + 1, out);
    *out++ = kAfterZero;
    value.remove_prefix(zero + 1);
  }
  out = std::copy_n(value.data(), value.size(), out);
  if (!type.has_fields()) *out++ = kEnd;
  return out;
}

std::string_view read_string_item(const Type& type, std::string_view item, std::string& scratch) {
  const std::string_view value = item.substr(1, item.size() - (type.has_fields() ? 1 : 2));
  if (type.is_nested() || value.find(kEnd) == std::string_view::npos) return value;
  scratch.clear();
  for (std::size_t i = 0; i < value.size(); i += value[i] == kEnd ? 2 : 1) scratch.push_back(value[i]);
  return scratch;
}

}  // namespace packed

namespace {

void append_item(const Type& type, const Value& value, std::string& bytes) {
  TIERCEL_CHECK(value.is_null() || value.type() == type);
  const std::size_t start = bytes.size();
  const bool is_string = type.is_string() && !value.is_null();
  bytes.resize(start +
               (is_string ? packed::string_item_bytes(type, value.as_string()) : type.packed_bytes().value_or(1)));
  char* out = &bytes[start];
  *out = value.is_null() ? packed::kNull : packed::kValue;
  if (value.is_null()) return;
  dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, StringRef>) {
      packed::write_string_item(type, value.as_string(), out);
    } else if constexpr (std::is_same_v<T, Interval>) {
      packed::write_fixed(value.as_interval(), out + 1);
    } else if constexpr (std::is_floating_point_v<T>) {
      packed::write_fixed(static_cast<T>(value.as_floating()), out + 1);
    } else {
      packed::write_fixed(static_cast<T>(value.as_integral()), out + 1);
    }
  });
}

Value value_of_item(const Type& type, std::string_view item) {
  if (packed::is_null(item)) return Value::null(type);
  return dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, StringRef>) {
      std::string scratch;
      return Value::bytes(type, std::string(packed::read_string_item(type, item, scratch)));
    } else if constexpr (std::is_same_v<T, Interval>) {
      return Value::interval(packed::read_fixed<T>(&item[1]));
    } else if constexpr (std::is_floating_point_v<T>) {
      return Value::floating(type, packed::read_fixed<T>(&item[1]));
    } else {
      return Value::integral(type, packed::read_fixed<T>(&item[1]));
    }
  });
}

const Type& type_of_part(const Type& type, std::size_t position) {
  TIERCEL_CHECK(type.has_elements() || position < type.fields().size());
  return type.fields()[type.has_elements() ? 0 : position].type;
}

}  // namespace

Value Value::nested(Type type, const std::vector<Value>& elements) {
  TIERCEL_CHECK(type.has_elements() || elements.size() == type.fields().size());
  std::string packed_bytes;
  for (std::size_t i = 0; i < elements.size(); ++i) append_item(type_of_part(type, i), elements[i], packed_bytes);
  return bytes(std::move(type), std::move(packed_bytes));
}

std::vector<Value> Value::elements() const {
  std::vector<Value> values;
  for (std::string_view rest = string_; !rest.empty();) {
    if (!type_.has_elements() && values.size() == type_.fields().size()) packed::throw_damaged();
    const Type& type = type_of_part(type_, values.size());
    values.push_back(value_of_item(type, packed::take_item(type, rest)));
  }
  if (!type_.has_elements() && values.size() != type_.fields().size()) packed::throw_damaged();
  return values;
}

}  // namespace tiercel
