// One field as a value, in any spelling that its column's reading allows. The text is trimmed, and has SIMD padding.
// Each returns nothing for text that does not fit.
#pragma once

#include "formats/csv/csv_evidence.h"

namespace tiercel::csv {

std::optional<bool> parse_boolean_field(std::string_view text, const Reading& reading);
// An integer or a decimal.
std::optional<Int128> parse_exact_field(std::string_view text, const Reading& reading);
std::optional<double> parse_floating_field(std::string_view text, const Reading& reading);
// A date or any timestamp.
std::optional<std::int64_t> parse_moment_field(std::string_view text, const Reading& reading);
std::optional<std::int64_t> parse_time_field(std::string_view text, const Reading& reading);

// Whether the field has two meanings under a reading that is Basis::kTwoWays.
bool reads_two_ways(std::string_view text, const Reading& reading);

}  // namespace tiercel::csv
