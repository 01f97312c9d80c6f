// Arrow's lists, maps, structs and unions, for arrow_encodings.cpp. Their children are columns like any other.
#pragma once

#include "formats/arrow/arrow_encodings.h"

namespace tiercel {

// Checks the children of an array whose own shape is checked. Offsets and tags are checked as they are read.
void check_arrow_children(const ArrowFormat& format, const ArrowArray& array, Arena& arena);

// Rows [first, first + count), of which there is at least one. `dictionaries` is empty, or has one for each child.
Vector read_nested_arrow_array(const ArrowFormat& format, const ArrowArray& array,
                               std::span<const ArrowDictionary> dictionaries, std::size_t first, std::size_t count,
                               Arena& arena);

}  // namespace tiercel
