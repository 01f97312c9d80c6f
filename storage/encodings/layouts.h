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
  static constexpr double kMaxDivisor = 1e15;
  static constexpr double kMaxUnits = 0x1p52;

  bool is_in_range() const {
    return divisor > 0 && divisor <= kMaxDivisor && static_cast<double>(units.min) >= -kMaxUnits &&
           static_cast<double>(units.max) <= kMaxUnits;
  }

  PackedLayout units;
  double divisor;
};

struct DictionaryTextLayout {
  TextLayout entries;
  PackedLayout codes;
};

}  // namespace tiercel
