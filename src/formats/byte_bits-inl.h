// Text as one bit for each of 64 bytes. Like Highway's own headers, this one is compiled once for each target.
#if defined(TIERCEL_FORMATS_BYTE_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIERCEL_FORMATS_BYTE_BITS_INL_H
#undef TIERCEL_FORMATS_BYTE_BITS_INL_H
#else
#define TIERCEL_FORMATS_BYTE_BITS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of 64 bytes that equals `wanted`.
HWY_INLINE std::uint64_t find_byte(const char* bytes, char wanted) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  std::uint64_t found = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(tag)) {
    const auto loaded = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes) + i);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Eq(loaded, hn::Set(tag, static_cast<std::uint8_t>(wanted))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    found |= bits << i;
  }
  return found;
}

HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  const hn::Full128<std::uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, ~std::uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// The bytes that an escape applies to. `escapes_next` is 1 or 0, and carries that from one word to the next.
HWY_INLINE std::uint64_t escaped_by(std::uint64_t escapes, std::uint64_t& escapes_next) {
  std::uint64_t escaped = std::exchange(escapes_next, 0);
  for (escapes &= ~escaped; escapes != 0;) {
    const std::uint64_t escape = escapes & (0 - escapes);
    escaped |= escape << 1;
    escapes_next = escape >> 63;
    escapes &= ~(escape | escape << 1);
  }
  return escaped;
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
