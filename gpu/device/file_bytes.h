// Reads bytes that came from a file, which may be anything: their checksum, and numbers at any alignment.
#pragma once

#include "gpu/device/file_arguments.h"
#include "gpu/device/warp.h"

namespace tiercel::gpu {

TIERCEL_INLINE UInt64 load_unaligned(const UInt8* bytes) {
  const UInt32 skipped = reinterpret_cast<UInt64>(bytes) % 8;
  const auto* words = reinterpret_cast<const UInt64*>(bytes - skipped);
  const UInt64 low = load_read_only(words);
  return skipped == 0 ? low : low >> 8 * skipped | load_read_only(words + 1) << (64 - 8 * skipped);
}

TIERCEL_INLINE UInt64 low_bits(UInt64 word, UInt32 count) {
  return count == 64 ? word : word & ((UInt64{1} << count) - 1);
}

// Signed integers of 1, 2, 4 or 8 bytes.

TIERCEL_INLINE Int64 load_integer(const void* values, UInt32 width, UInt64 index) {
  if (width == 1) return static_cast<const Int8*>(values)[index];
  if (width == 2) return static_cast<const Int16*>(values)[index];
  return width == 4 ? static_cast<const Int32*>(values)[index] : static_cast<const Int64*>(values)[index];
}

TIERCEL_INLINE void store_integer(void* values, UInt32 width, UInt64 index, UInt64 value) {
  if (width == 1) static_cast<Int8*>(values)[index] = static_cast<Int8>(value);
  if (width == 2) static_cast<Int16*>(values)[index] = static_cast<Int16>(value);
  if (width == 4) static_cast<Int32*>(values)[index] = static_cast<Int32>(value);
  if (width == 8) static_cast<Int64*>(values)[index] = static_cast<Int64>(value);
}

// The least and the greatest of what the lanes of a warp have seen. With nothing seen, min > max.
struct Extremes {
  TIERCEL_INLINE void add(Int64 value) {
    if (value < min) min = value;
    if (value > max) max = value;
  }
  TIERCEL_INLINE Extremes over_warp() const {
    const Int64 inverted_min = warp_max(~min);
    return {~inverted_min, warp_max(max)};
  }

  Int64 min = 0x7fffffffffffffff;
  Int64 max = ~0x7fffffffffffffff;
};

// Never reads outside its bytes. After the first thing that is amiss, it yields zeros.
class ByteCursor {
 public:
  TIERCEL_INLINE ByteCursor(FileBytes bytes, UInt64 offset) : bytes_(bytes), offset_(offset) {}

  TIERCEL_INLINE bool is_sound() const { return is_sound_; }
  TIERCEL_INLINE UInt64 offset() const { return offset_; }
  TIERCEL_INLINE bool expect(bool condition) { return is_sound_ = is_sound_ && condition; }

  // Returns where they start.
  TIERCEL_INLINE UInt64 skip(UInt64 count) {
    if (!expect(count <= bytes_.size - offset_)) return 0;
    offset_ += count;
    return offset_ - count;
  }

  TIERCEL_INLINE UInt64 read_unsigned(UInt64 max = ~UInt64{0}) {
    UInt64 value = 0;
    for (UInt32 shift = 0; expect(shift < 64 && offset_ < bytes_.size); shift += 7) {
      const UInt64 byte = load_read_only(bytes_.start + offset_++);
      value |= (byte & 127) << shift;
      if (byte < 128) return expect(byte << shift >> shift == byte && value <= max) ? value : 0;
    }
    return 0;
  }

  TIERCEL_INLINE Int64 read_signed() {
    const UInt64 zigzag = read_unsigned();
    return static_cast<Int64>(zigzag >> 1 ^ (0 - (zigzag & 1)));
  }

 private:
  FileBytes bytes_;
  UInt64 offset_;
  bool is_sound_ = true;
};

// XXH3 with 64 bits and no seed, for more than 240 bytes. It has eight accumulators, and a lane keeps each.

inline constexpr UInt64 kChecksumPrime32 = 0x9e3779b1;
inline constexpr UInt64 kChecksumPrime64 = 0x9e3779b185ebca87;

TIERCEL_INLINE UInt64 initial_accumulator(UInt32 lane) {
  if (lane < 2) return lane == 0 ? 0xc2b2ae3d : kChecksumPrime64;
  if (lane < 4) return lane == 2 ? 0xc2b2ae3d27d4eb4f : 0x165667b19e3779f9;
  if (lane < 6) return lane == 4 ? 0x85ebca77c2b2ae63 : 0x85ebca77;
  return lane == 6 ? 0x27d4eb2f165667c5 : kChecksumPrime32;
}

TIERCEL_INLINE UInt64 accumulate_stripes(FileBytes bytes, const ChecksumKeys& keys, UInt32 lane) {
  constexpr UInt32 kStripeBytes = 64;
  constexpr UInt32 kRoundStripes = 16;
  const auto addend = [&](const UInt8* stripe, UInt64 key) {
    const UInt64 keyed = load_unaligned(stripe + 8 * lane) ^ key;
    return (keyed & 0xffffffff) * (keyed >> 32) + load_unaligned(stripe + 8 * (lane ^ 1));
  };
  UInt64 sum = initial_accumulator(lane);
  for (UInt64 stripe = 0; stripe < (bytes.size - 1) / kStripeBytes; ++stripe) {
    sum += addend(bytes.start + stripe * kStripeBytes, keys.words[stripe % kRoundStripes + lane]);
    if ((stripe + 1) % kRoundStripes == 0)
      sum = (sum ^ sum >> 47 ^ keys.words[kRoundStripes + lane]) * kChecksumPrime32;
  }
  return sum + addend(bytes.start + bytes.size - kStripeBytes, keys.last_stripe[lane]);
}

// Every lane of a warp must call.
TIERCEL_INLINE UInt64 checksum_of(FileBytes bytes, const ChecksumKeys& keys) {
  const UInt32 lane = lane_index();
  const UInt64 own = lane < 8 ? accumulate_stripes(bytes, keys, lane) ^ keys.merge[lane] : 0;
  const UInt64 partner = shuffle_xor(own, 1);
  UInt64 hash = bytes.size * kChecksumPrime64;
  hash += warp_sum(lane % 2 == 0 ? own * partner ^ multiply_high(own, partner) : 0);
  hash = (hash ^ hash >> 37) * 0x165667919e3779f9;
  return hash ^ hash >> 32;
}

// A block's verdict, from those of its lanes.
TIERCEL_INLINE void report(Verdict* verdict, bool is_sound) {
  if (warp_any(!is_sound) && lane_index() == 0) {
    atomic_max(reinterpret_cast<UInt32*>(verdict), static_cast<UInt32>(Verdict::kUnsound));
  }
}

}  // namespace tiercel::gpu
