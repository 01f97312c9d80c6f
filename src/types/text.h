// Values to and from text, as casts and the CSV reader spell them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "types/type.h"

namespace tiercel {

// Each parser allows white space around the value, and returns false for text that is malformed or out of range.
bool parse_boolean(std::string_view text, bool& result);
// Rounds a fraction or an exponent ('1.5', '1e3'). The caller checks the range of its type.
bool parse_integer(std::string_view text, Int128& result);
bool parse_decimal(std::string_view text, int precision, int scale, Int128& result);
bool parse_float(std::string_view text, float& result);
bool parse_double(std::string_view text, double& result);
bool parse_date(std::string_view text, std::int32_t& days);
bool parse_timestamp(std::string_view text, std::int64_t& micros);
// Of any timestamp type. Only TIMESTAMPTZ applies an offset; the others keep the time as it is written.
bool parse_timestamp_as(TypeId type, std::string_view text, std::int64_t& result);
bool parse_time(std::string_view text, std::int64_t& micros);
bool parse_uuid(std::string_view text, Int128& result);
bool parse_interval(std::string_view text, Interval& result);
// Undoes the \xNN escapes of format_blob().
bool parse_blob(std::string_view text, std::string& result);

// Each formatter writes at most this many bytes to `out`, and returns the end of what it wrote.
inline constexpr std::size_t kMaxFormattedBytes = 96;
char* format_integral(const Type& type, Int128 value, char* out);
char* format_float(float value, char* out);
char* format_double(double value, char* out);
char* format_interval(Interval value, char* out);
std::string format_blob(std::string_view bytes);

bool is_valid_utf8(std::string_view text);

}  // namespace tiercel
