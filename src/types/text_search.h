// Pattern matching over many strings at once.
#pragma once

#include <cstdint>

#include "types/text_pattern.h"

namespace tiercel {

// Strings end to end: string i is bytes [offsets[i], offsets[i + 1]). The offsets are followed by kSimdPadding bytes
// of further ones that do not descend, and the text by kSimdPadding readable bytes.
struct PackedText {
  const char* bytes = nullptr;
  const std::int32_t* offsets = nullptr;
};

// Sets the bits of `matches`, which start clear, for the strings that match a pattern with at least one middle part.
// It searches all the bytes in one sweep, and looks only at the strings in which a part seems to occur.
void search_packed_text(PackedText text, std::size_t row_count, const TextPattern& pattern, std::uint64_t* matches);

}  // namespace tiercel
