// What the format string of an Arrow field says: the SQL type that it is imported as, and how its values lie in memory.
#pragma once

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
};

struct ArrowFormat {
  Type type;
  ArrowLayout layout = ArrowLayout::kNull;
  std::size_t width = 0;  // Of a value, an offset or a view, in bytes.
  // From Arrow's unit of time to the type's. At most one is not 1.
  std::int64_t multiplier = 1;
  std::int64_t divisor = 1;
};

// Of the field itself, so of the codes if it has a dictionary. Throws kUnsupported, naming the type, if SQL has none.
ArrowFormat parse_arrow_format(const ArrowSchema& field);

}  // namespace tiercel
