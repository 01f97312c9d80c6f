// Finds a column chunk's distinct values, bit for bit, so that -0.0 stays apart from 0.0.
#pragma once

#include <optional>

#include "types/vector.h"

namespace tiercel::parquet {

struct CodedValues {
  Vector entries;  // Flat, in the order in which they first appear.
  std::size_t entry_count = 0;
  const std::int32_t* codes = nullptr;
};

// Nothing if there are more than `max_entries`. The values have no NULL and are not constant.
std::optional<CodedValues> build_dictionary(Vector values, std::size_t count, std::size_t max_entries, Arena& arena);

}  // namespace tiercel::parquet
