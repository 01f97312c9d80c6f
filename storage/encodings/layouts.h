// The headers of the encodings that are made of packed integers. Whoever reads a segment's bytes without its class, as
// the GPU does, starts from these. That of plain values is a Section, and that of plain text a TextLayout.
#pragma once

#include "storage/packed_integers.h"
#include "storage/stored_text.h"

namespace tiercel {

struct FrameOfReferenceLayout {
  PackedLayout quotients;
  std::int64_t divisor;
};

struct ScaledFloatLayout {
  PackedLayout units;
  double divisor;
};

struct DictionaryTextLayout {
  TextLayout entries;
  PackedLayout codes;
};

}  // namespace tiercel
