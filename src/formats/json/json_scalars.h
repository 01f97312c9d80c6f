// Scalars as typed values. Each parser takes only text that its type keeps without loss, and inference and scanning use
// the same ones.
#pragma once

#include "formats/json/json_options.h"
#include "formats/json/json_tokens.h"

namespace tiercel::json {

// What a value is, at its most specific.
enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInteger,         // It fits both BIGINT and DOUBLE.
  kPreciseInteger,  // It fits only BIGINT.
  kRoundHugeInteger,
  kHugeInteger,
  kFloating,
  kDate,
  kTimestamp,
  kZonedTimestamp,
  kTime,
  kUuid,
  kText,  // Another string, or a number that no type holds.
  kObject,
  kArray,
};

// These take a token's text.
bool parse_bigint(std::string_view text, std::int64_t& result);
bool parse_hugeint(std::string_view text, Int128& result);
// Also NaN, Infinity and -Infinity.
bool parse_floating(std::string_view text, double& result);

// These take what a string says.
bool parse_date(const TimeFormats& formats, std::string_view text, std::int32_t& days);
bool parse_timestamp(const TimeFormats& formats, std::string_view text, std::int64_t& ticks);
bool parse_zoned_timestamp(const TimeFormats& formats, std::string_view text, std::int64_t& micros);
bool parse_time_of_day(std::string_view text, std::int64_t& micros);
bool parse_hyphenated_uuid(std::string_view text, Int128& result);

// Both throw a Flaw for a malformed scalar. Punctuation passes the check.
void check_scalar(const Tokens& tokens, Token token, Arena& arena);
// Unless `inspects_strings`, every string is kText.
Kind kind_of(const Tokens& tokens, Token token, const TimeFormats& formats, bool inspects_strings, Arena& arena);

}  // namespace tiercel::json
