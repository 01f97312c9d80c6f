// Comparison, hashing and search of plain text, four bytes at a time. Empty text is never read, so it may point
// nowhere.
#pragma once

#include "gpu/device/segment.h"
#include "types/core/hash.h"

namespace tiercel::gpu {

TIERCEL_INLINE UInt32 misalignment(const char* bytes) {
  return static_cast<UInt32>(reinterpret_cast<UInt64>(bytes) % 4);
}
TIERCEL_INLINE const UInt32* word_holding(const char* bytes) {
  return reinterpret_cast<const UInt32*>(bytes - misalignment(bytes));
}
TIERCEL_INLINE UInt32 low_bytes_mask(UInt32 count) { return count >= 4 ? ~0U : (1U << 8 * count) - 1; }
TIERCEL_INLINE UInt32 byte_at(TextView text, UInt32 offset) {
  return load_read_only(reinterpret_cast<const UInt8*>(text.bytes) + offset);
}

// The four bytes from an offset inside the text, with zeros for those past its end.
TIERCEL_INLINE UInt32 word_at(TextView text, UInt32 offset) {
  const UInt32* words = word_holding(text.bytes + offset);
  return funnel_shift_right(load_read_only(words), load_read_only(words + 1), 8 * misalignment(text.bytes + offset)) &
         low_bytes_mask(text.size - offset);
}

// Negative, zero or positive, over the first `size` bytes, which both have.
TIERCEL_INLINE Int32 compare_bytes(const char* a, const char* b, UInt32 size) {
  TIERCEL_NO_UNROLL
  for (UInt32 offset = 0; offset < size; offset += 4) {
    const UInt32 x = word_at({a, size}, offset);
    const UInt32 y = word_at({b, size}, offset);
    if (x == y) continue;
    const UInt32 shift = trailing_zeros(x ^ y) & 24;
    return (x >> shift & 0xff) < (y >> shift & 0xff) ? -1 : 1;
  }
  return 0;
}

TIERCEL_INLINE bool is_equal(TextView a, TextView b) {
  return a.size == b.size && compare_bytes(a.bytes, b.bytes, a.size) == 0;
}

TIERCEL_INLINE bool is_less(TextView a, TextView b) {
  const Int32 order = compare_bytes(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
  return order != 0 ? order < 0 : a.size < b.size;
}

TIERCEL_INLINE UInt64 hash_of(TextView text) {
  UInt64 hash = text.size;
  TIERCEL_NO_UNROLL
  for (UInt32 offset = 0; offset < text.size; offset += 4) {
    hash = core::combine_hashes(hash ^ hash >> 32, word_at(text, offset));
  }
  return core::hash_word(hash);
}

// The first eight bytes as a number, which never orders two texts the wrong way round.
TIERCEL_INLINE UInt64 order_word(TextView text) {
  UInt64 word = 0;
  for (UInt32 i = 0; i < 8; ++i) word = word << 8 | (i < text.size ? byte_at(text, i) : 0);
  return word;
}

// Each of these three removes a part from the text, and says whether it was there.

TIERCEL_INLINE bool take_prefix(TextView& text, TextView part) {
  if (part.size > text.size || compare_bytes(text.bytes, part.bytes, part.size) != 0) return false;
  text = {text.bytes + part.size, text.size - part.size};
  return true;
}

TIERCEL_INLINE bool take_suffix(TextView& text, TextView part) {
  if (part.size > text.size) return false;
  text.size -= part.size;
  return compare_bytes(text.bytes + text.size, part.bytes, part.size) == 0;
}

// Removes all up to the end of its first occurrence.
TIERCEL_INLINE bool take_through(TextView& text, TextView part) {
  if (part.size == 0 || part.size > text.size) return part.size == 0;
  const UInt32 head = word_at(part, 0);
  const UInt32 head_mask = low_bytes_mask(part.size);
  const UInt32 last_start = text.size - part.size;
  const UInt32 skipped = misalignment(text.bytes);
  const UInt32* words = word_holding(text.bytes);
  UInt32 low = load_read_only(words);
  TIERCEL_NO_UNROLL
  for (UInt32 offset = 0; offset <= last_start + skipped; offset += 4) {
    const UInt32 high = load_read_only(++words);
    UInt32 hits = 0;
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < 4; ++i)
      hits |= ((funnel_shift_right(low, high, 8 * i) ^ head) & head_mask) == 0 ? 1U << i : 0;
    for (; hits != 0; hits &= hits - 1) {
      const UInt32 start = offset + trailing_zeros(hits) - skipped;  // It wraps, before the text.
      if (start > last_start || compare_bytes(text.bytes + start, part.bytes, part.size) != 0) continue;
      text = {text.bytes + start + part.size, last_start - start};
      return true;
    }
    low = high;
  }
  return false;
}

TIERCEL_INLINE bool continues_character(UInt32 byte) { return (byte & 0xc0) == 0x80; }

TIERCEL_INLINE UInt32 skip_characters(TextView text, UInt32 offset, Int64 count) {
  TIERCEL_NO_UNROLL
  for (; count > 0 && offset < text.size; --count) {
    ++offset;
    while (offset < text.size && continues_character(byte_at(text, offset))) ++offset;
  }
  return offset;
}

TIERCEL_INLINE TextView characters(TextView text, Int64 skipped, Int64 count) {
  const UInt32 begin = skip_characters(text, 0, skipped);
  return {text.bytes + begin, (count >= text.size ? text.size : skip_characters(text, begin, count)) - begin};
}

TIERCEL_INLINE UInt32 count_characters(TextView text) {
  UInt32 count = text.size;
  for (UInt32 offset = 0; offset < text.size; offset += 4) {
    const UInt32 word = word_at(text, offset);
    count -= count_bits(word & ~(word << 1) & 0x80808080);
  }
  return count;
}

TIERCEL_INLINE bool is_ascii(TextView text) {
  UInt32 bits = 0;
  for (UInt32 offset = 0; offset < text.size; offset += 4) bits |= word_at(text, offset);
  return (bits & 0x80808080) == 0;
}

// LIKE with any pattern and no escape. Only the letters of ASCII have their case folded.
template <bool kFoldsCase>
TIERCEL_INLINE bool like(TextView text, TextView pattern) {
  const auto fold = [](UInt32 byte) { return kFoldsCase && byte - 'A' < 26 ? byte | 0x20 : byte; };
  UInt32 offset = 0;
  UInt32 next = 0;
  UInt32 wildcard_offset = 0;
  UInt32 after_wildcard = 0;  // 0 until there has been a %.
  while (offset < text.size) {
    const UInt32 wanted = next < pattern.size ? byte_at(pattern, next) : ~0U;
    ++next;
    if (wanted == '%') {
      after_wildcard = next;
      wildcard_offset = offset;
    } else if (wanted == '_') {
      offset = skip_characters(text, offset, 1);
    } else if (fold(wanted) == fold(byte_at(text, offset))) {
      ++offset;
    } else if (after_wildcard == 0) {
      return false;
    } else {
      offset = wildcard_offset = skip_characters(text, wildcard_offset, 1);
      next = after_wildcard;
    }
  }
  while (next < pattern.size && byte_at(pattern, next) == '%') ++next;
  return next == pattern.size;
}

}  // namespace tiercel::gpu
