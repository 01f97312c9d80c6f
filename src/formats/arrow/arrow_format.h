// What the format string of an Arrow field says: the SQL type that it is imported as, and how its values lie in memory.
#pragma once

#include <optional>
#include <string_view>

#include "common/error.h"
#include "tiercel/arrow_abi.h"
#include "types/type.h"

namespace tiercel {

enum class ArrowLayout : std::uint8_t {
  kNull,
  kBits,
  kSigned,
  kUnsigned,
  kFloating,
  kDuration,
  kInterval,  // Months, days with milliseconds, or months and days with nanoseconds, by width.
  kUuid,
  kFixedBytes,
  kOffsets,
  kViews,
  // The nested ones come last.
  kList,  // A map too.
  kListView,
  kFixedList,
  kStruct,
  kSparseUnion,
  kDenseUnion,
};

struct ArrowField;

struct ArrowFormat {
  Type type;
  ArrowLayout layout = ArrowLayout::kNull;
  std::size_t width = 0;  // Of a value, an offset or a view, in bytes. Of a fixed-size list, in elements.
  // From Arrow's unit of time to the type's. At most one is not 1.
  std::int64_t multiplier = 1;
  std::int64_t divisor = 1;
  // Whether kSimdPadding readable bytes follow every buffer, which Arrow does not promise.
  bool is_padded = false;
  std::vector<ArrowField> children;
  std::vector<std::int8_t> type_ids;  // Of a union: the tag of each child.

  bool is_nested() const { return layout >= ArrowLayout::kList; }
  bool is_union() const { return layout >= ArrowLayout::kSparseUnion; }
  // Of the buffer that follows the validity bitmap.
  std::size_t values_bytes(std::size_t row_count) const;
};

struct ArrowField {
  std::string name;
  ArrowFormat values;
  std::optional<ArrowFormat> codes;     // If the values are in a dictionary.
  std::optional<ArrowFormat> run_ends;  // If the values, or their codes, are one for each run of rows.

  // Of the array that has the values or their codes.
  const ArrowFormat& stored() const { return codes ? *codes : values; }
};

// Of a field without children, so of the codes if it has a dictionary. Throws kUnsupported, naming the type, if SQL has
// none.
ArrowFormat parse_arrow_format(const ArrowSchema& field);
ArrowFormat parse_arrow_format(std::string_view text, std::string_view extension_name);

// Whether it is that of a list of any kind, a map, a struct or a union.
bool is_nested_arrow_format(std::string_view text);
ArrowFormat nested_arrow_format(std::string_view text, std::vector<ArrowField> children);

// Throws kInvalidArgument unless the condition holds.
void require_of_arrow(bool condition, std::string_view problem);

inline constexpr std::string_view kArrowExtensionKey = "ARROW:extension:name";
inline constexpr std::string_view kArrowUuidExtension = "arrow.uuid";

// Names the column in what the action throws.
auto in_arrow_column(const std::string& name, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), "in Arrow column \"{}\": {}", name, error.message()).hint(error.hint());
  }
}

}  // namespace tiercel
