// What can be read from the bytes of a KeySpan's ends, which execution/write/key_survey.h writes.
#pragma once

#include <string_view>

#include "storage/key_span.h"

namespace tiercel::key_bytes {

// Each key's bytes begin with one of these.
inline constexpr char kNullFirst = 0;
inline constexpr char kValue = 1;
inline constexpr char kNullLast = 2;
inline constexpr char kAfterAnyKey = 3;

inline constexpr std::size_t kCutBytes = kMaxSpanKeyBytes - sizeof kAfterAnyKey;

// Ends that were cut prove nothing by being equal.
inline bool proves_order(std::string_view earlier, std::string_view later) {
  return earlier < later || (earlier == later && earlier.size() < kCutBytes);
}

}  // namespace tiercel::key_bytes
