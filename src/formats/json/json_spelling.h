// Values as JSON text.
#pragma once

#include "formats/json/json_options.h"
#include "types/vector.h"

namespace tiercel::json {

std::string quoted(std::string_view text);

// The text of each row, "null" included, which has SIMD padding. The type is flat.
const std::string_view* spell_values(const Type& type, const TimeFormats& formats, Vector values, std::size_t row_count,
                                     Arena& arena);

}  // namespace tiercel::json
