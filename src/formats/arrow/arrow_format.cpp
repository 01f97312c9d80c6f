#include "formats/arrow/arrow_format.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "common/error.h"
#include "formats/source_support.h"
#include "types/string_ref.h"

namespace tiercel {
namespace {

using enum ArrowLayout;

const std::pair<std::string_view, ArrowFormat> kFormats[] = {
    {"n", {TypeId::kNull, kNull}},
    {"b", {TypeId::kBoolean, kBits}},
    {"c", {TypeId::kTinyInt, kSigned, 1}},
    {"s", {TypeId::kSmallInt, kSigned, 2}},
    {"i", {TypeId::kInteger, kSigned, 4}},
    {"l", {TypeId::kBigInt, kSigned, 8}},
    {"C", {TypeId::kUTinyInt, kUnsigned, 1}},
    {"S", {TypeId::kUSmallInt, kUnsigned, 2}},
    {"I", {TypeId::kUInteger, kUnsigned, 4}},
    {"L", {TypeId::kUBigInt, kUnsigned, 8}},
    {"e", {TypeId::kFloat, kFloating, 2}},
    {"f", {TypeId::kFloat, kFloating, 4}},
    {"g", {TypeId::kDouble, kFloating, 8}},
    {"u", {TypeId::kVarchar, kOffsets, 4}},
    {"U", {TypeId::kVarchar, kOffsets, 8}},
    {"vu", {TypeId::kVarchar, kViews, 16}},
    {"z", {TypeId::kBlob, kOffsets, 4}},
    {"Z", {TypeId::kBlob, kOffsets, 8}},
    {"vz", {TypeId::kBlob, kViews, 16}},
    {"tdD", {TypeId::kDate, kSigned, 4}},
    {"tdm", {TypeId::kDate, kSigned, 8, 1, 86'400'000}},
    {"tts", {TypeId::kTime, kSigned, 4, 1'000'000}},
    {"ttm", {TypeId::kTime, kSigned, 4, 1000}},
    {"ttu", {TypeId::kTime, kSigned, 8}},
    {"ttn", {TypeId::kTime, kSigned, 8, 1, 1000}},
    {"tss:", {TypeId::kTimestampS, kSigned, 8, 1'000'000}},
    {"tsm:", {TypeId::kTimestampMs, kSigned, 8, 1000}},
    {"tsu:", {TypeId::kTimestamp, kSigned, 8}},
    {"tsn:", {TypeId::kTimestampNs, kSigned, 8}},
    {"tDs", {TypeId::kInterval, kDuration, 8, 1'000'000}},
    {"tDm", {TypeId::kInterval, kDuration, 8, 1000}},
    {"tDu", {TypeId::kInterval, kDuration, 8}},
    {"tDn", {TypeId::kInterval, kDuration, 8, 1, 1000}},
    {"tiM", {TypeId::kInterval, kInterval, 4}},
    {"tiD", {TypeId::kInterval, kInterval, 8}},
    {"tin", {TypeId::kInterval, kInterval, 16}},
};

constexpr std::pair<std::string_view, std::string_view> kRefusedPrefixes[] = {
    {"d:", "decimal"},
    {"+l", "list"},
    {"+L", "large list"},
    {"+v", "list view"},
    {"+w", "fixed-size list"},
    {"+s", "struct"},
    {"+m", "map"},
    {"+u", "union"},
    {"+r", "run-end encoded within another encoding"},
};

std::optional<ArrowFormat> find_format(std::string_view text) {
  for (const auto& [spelling, format] : kFormats) {
    if (spelling == text) return format;
  }
  return std::nullopt;
}

// Separated by commas. None if the text is anything else.
std::vector<int> parse_numbers(std::string_view text) {
  std::vector<int> numbers;
  const char* end = text.data() + text.size();
  for (const char* next = text.data();;) {
    const auto [rest, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc() || (rest != end && *rest != ',')) return {};
    if (rest == end) return numbers;
    next = rest + 1;
  }
}

std::optional<ArrowFormat> parse_decimal_format(std::string_view arguments) {
  const std::vector<int> numbers = parse_numbers(arguments);
  if (numbers.size() != 2 && numbers.size() != 3) return std::nullopt;
  const int precision = numbers[0];
  const int scale = numbers[1];
  const int bits = numbers.size() == 3 ? numbers[2] : 128;
  if (precision < 1 || precision > kMaxDecimalPrecision || scale < 0 || scale > precision) return std::nullopt;
  if (bits != 32 && bits != 64 && bits != 128 && bits != 256) return std::nullopt;
  return ArrowFormat{Type::decimal(precision, scale), kSigned, static_cast<std::size_t>(bits / 8)};
}

// Metadata is a count of pairs, and then each key and value after its size.
std::string_view extension_name(const char* metadata) {
  const auto read_size = [&] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(metadata, metadata + sizeof(size)), sizeof(size));
    if (size < 0) throw Error(ErrorCode::kInvalidArgument, "its metadata has a negative size");
    return static_cast<std::size_t>(size);
  };
  const auto read_text = [&] {
    const std::size_t size = read_size();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (std::size_t pairs = metadata != nullptr ? read_size() : 0; pairs > 0; --pairs) {
    const std::string_view key = read_text();
    const std::string_view value = read_text();
    if (key == kArrowExtensionKey) return value;
  }
  return {};
}

std::optional<ArrowFormat> parse_format(std::string_view text, std::string_view extension) {
  if (text.starts_with("d:")) return parse_decimal_format(text.substr(2));
  if (text == "w:16" && extension == kArrowUuidExtension) return ArrowFormat{TypeId::kUuid, kUuid, 16};
  if (text.starts_with("w:")) {
    const std::vector<int> width = parse_numbers(text.substr(2));
    if (width.size() != 1 || width[0] < 0) return std::nullopt;
    return ArrowFormat{TypeId::kBlob, kFixedBytes, static_cast<std::size_t>(width[0])};
  }
  if (!text.starts_with("ts") || text.size() <= 4) return find_format(text);
  // Whatever the zone, the values count from 1970 in UTC.
  std::optional<ArrowFormat> zoned = find_format(text.substr(0, 4));
  if (!zoned) return std::nullopt;
  if (std::exchange(zoned->type, TypeId::kTimestampTz) == TypeId::kTimestampNs) zoned->divisor = 1000;
  return zoned;
}

Schema named_fields(const std::vector<ArrowField>& children) {
  Schema fields;
  for (const ArrowField& child : children) {
    fields.push_back(
        {child.name.empty() ? fmt::format("element{}", fields.size() + 1) : child.name, child.values.type});
  }
  make_names_unique(fields);
  return fields;
}

ArrowFormat union_format(std::string_view text, const std::vector<ArrowField>& children) {
  ArrowFormat format{Type::tagged_union(named_fields(children)), text[2] == 'd' ? kDenseUnion : kSparseUnion,
                     text[2] == 'd' ? 4U : 0U};
  for (const int id : parse_numbers(text.substr(4))) {
    require_of_arrow(id >= 0 && id < 128 && std::ranges::count(format.type_ids, id) == 0,
                     "the tags of a union must differ, and lie from 0 to 127");
    format.type_ids.push_back(static_cast<std::int8_t>(id));
  }
  require_of_arrow(format.type_ids.size() == children.size(), "a union needs a tag for each child");
  return format;
}

ArrowFormat list_format(std::string_view text, const Type& element) {
  if (text == "+m") {
    require_of_arrow(element == TypeId::kStruct && element.fields().size() == 2, "a map needs a key and a value");
    return {Type::map(element.fields()[0].type, element.fields()[1].type), kList, 4};
  }
  if (!text.starts_with("+w:")) {
    return {Type::list(element), text[1] == 'v' ? kListView : kList, text.back() == 'L' ? 8U : 4U};
  }
  const std::vector<int> size = parse_numbers(text.substr(3));
  require_of_arrow(size.size() == 1 && size[0] >= 0, "a fixed-size list needs its size");
  const auto width = static_cast<std::size_t>(size[0]);
  // An ARRAY has a size within limits, and a LIST has any.
  return {width >= 1 && width <= kMaxArraySize ? Type::array(element, width) : Type::list(element), kFixedList, width};
}

}  // namespace

void require_of_arrow(bool condition, std::string_view problem) {
  if (!condition) throw Error(ErrorCode::kInvalidArgument, "{}", problem);
}

bool is_nested_arrow_format(std::string_view text) {
  constexpr std::string_view kWhole[] = {"+l", "+L", "+vl", "+vL", "+m", "+s"};
  return std::ranges::count(kWhole, text) != 0 || text.starts_with("+w:") || text.starts_with("+us:") ||
         text.starts_with("+ud:");
}

ArrowFormat nested_arrow_format(std::string_view text, std::vector<ArrowField> children) {
  ArrowFormat format;
  if (text == "+s") {
    format = {Type::structure(named_fields(children)), kStruct};
  } else if (text.starts_with("+u")) {
    format = union_format(text, children);
  } else {
    require_of_arrow(children.size() == 1, "a list or a map has one child");
    format = list_format(text, children[0].values.type);
  }
  format.children = std::move(children);
  return format;
}

std::size_t ArrowFormat::values_bytes(std::size_t row_count) const {
  if (layout == kBits) return (row_count + 7) / 8;
  std::size_t bytes = 0;
  return __builtin_mul_overflow(layout == kOffsets || layout == kList ? row_count + 1 : row_count, width, &bytes)
             ? ~std::size_t{0}
             : bytes;
}

ArrowFormat parse_arrow_format(const ArrowSchema& field) {
  if (field.format == nullptr) throw Error(ErrorCode::kInvalidArgument, "it has no format");
  const std::string_view text = field.format;
  return parse_arrow_format(text, text == "w:16" ? extension_name(field.metadata) : "");
}

ArrowFormat parse_arrow_format(std::string_view text, std::string_view extension_name) {
  if (const std::optional<ArrowFormat> format = parse_format(text, extension_name)) return *format;
  for (const auto& [prefix, name] : kRefusedPrefixes) {
    if (text.starts_with(prefix))
      throw Error(ErrorCode::kUnsupported, "the type {} (\"{}\") is not supported", name, text);
  }
  throw Error(ErrorCode::kUnsupported, "the type \"{}\" is not supported", text);
}

}  // namespace tiercel
