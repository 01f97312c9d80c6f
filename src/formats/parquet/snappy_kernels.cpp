// The stream is the output's size, and then elements. The low two bits of an element's first byte, its tag, say whether
// it is literal bytes, or a copy of earlier output with an offset of 1, 2 or 4 bytes.
#include "formats/parquet/snappy_kernels.h"

#include <algorithm>
#include <array>

#include "common/simd.h"
#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/snappy_batches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/snappy_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::parquet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// An element that yields at most this many bytes is copied in one move.
constexpr std::size_t kShortBytes = 32;
constexpr std::size_t kWindowBytes = 4096;
constexpr std::size_t kSimdBytes = 64;
constexpr unsigned kLiteral = 0;
constexpr unsigned kFirstLongLiteral = 60;

// An element's offset is (the bytes after its tag & offset_mask) | offset_bits. That is made its length for a short
// literal, and 0 for whatever is not short, so that one comparison finds all that needs care.
struct alignas(16) ShortForm {
  std::uint32_t length;
  std::uint32_t offset_mask;
  std::uint32_t offset_bits;
};

constexpr std::array<ShortForm, 256> kShortForms = [] {
  std::array<ShortForm, 256> forms{};
  for (unsigned tag = 0; tag < 256; ++tag) {
    const unsigned kind = tag & 3;
    const unsigned length = kind == 1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1;
    forms[tag].length = length;
    if (length > kShortBytes) continue;
    if (kind == kLiteral) forms[tag].offset_bits = length;
    if (kind == 1) forms[tag] = {length, 0xff, tag >> 5 << 8};
    if (kind == 2) forms[tag].offset_mask = 0xffff;
  }
  return forms;
}();

// Where an element starts depends on the one before, and that chain of loads is what limits a decoder. So sizes are
// worked out beforehand for every position, as if a short element started there, and then for a pair of them.
class Steps {
 public:
  HWY_NOINLINE Steps(const char* __restrict input, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto tag = static_cast<std::uint8_t>(input[i]);
      const auto kind = static_cast<std::uint8_t>(tag & 3);
      singles_[i] =
          static_cast<std::uint8_t>((kind == kLiteral ? static_cast<std::uint8_t>((tag >> 2) + 1) : kind) + 1);
    }
    measure_pairs(count);
  }

  HWY_INLINE std::size_t after_one(std::size_t position) const { return position + singles_[position]; }

#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE std::size_t after_two(std::size_t position) const { return after_one(after_one(position)); }

 private:
  void measure_pairs(std::size_t /*count*/) {}
#else
  HWY_INLINE std::size_t after_two(std::size_t position) const { return position + pairs_[position]; }

 private:
  // A shuffle reaches 16 bytes, and the second element starts within the 16 of the first or the next 48.
  HWY_INLINE void measure_pairs(std::size_t count) {
    const hn::CappedTag<std::uint8_t, kSimdBytes> tag;
    const auto sixteen = hn::Set(tag, 16);
    const auto low_bits = hn::Set(tag, 15);
    std::memset(singles_ + count, 0, 2 * kSimdBytes);
    for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
      const auto first = hn::LoadU(tag, singles_ + i);
      const auto index = hn::Add(hn::And(hn::Iota(tag, 0), low_bits), first);
      auto block = hn::AndNot(low_bits, index);
      auto pair = first;
      for (std::size_t ahead = 0; ahead < 64; ahead += 16, block = hn::Sub(block, sixteen)) {
        const auto second = hn::TableLookupBytes(hn::LoadU(tag, singles_ + i + ahead), hn::And(index, low_bits));
        pair = hn::Add(pair, hn::IfThenElseZero(hn::Eq(block, hn::Zero(tag)), second));
      }
      hn::StoreU(pair, tag, pairs_ + i);
    }
  }

  std::uint8_t pairs_[kWindowBytes];
#endif
  std::uint8_t singles_[kWindowBytes + 2 * kSimdBytes];
};

// Loads all before it stores any, so the two may overlap.
HWY_INLINE void move_short(const char* from, char* to) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::FixedTag<std::uint8_t, kShortBytes> tag;
  hn::StoreU(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from)), tag, reinterpret_cast<std::uint8_t*>(to));
#else
  const auto bytes = load<std::array<char, kShortBytes> >(from);
  std::memcpy(to, &bytes, kShortBytes);
#endif
}

// Copies `length` bytes from `offset` back. Where they overlap, they repeat.
HWY_INLINE void repeat(char* out, std::size_t offset, std::size_t length) {
  if (offset >= kShortBytes) {
    for (std::size_t done = 0; done < length; done += kShortBytes) move_short(out + done - offset, out + done);
    return;
  }
  if (offset > 8) {
    for (std::size_t done = 0; done < length; done += 8) std::memcpy(out + done, out + done - offset, 8);
    return;
  }
  constexpr std::uint8_t kWholePatternBytes[] = {0, 8, 8, 6, 8, 5, 6, 7, 8};
  std::uint64_t pattern = load<std::uint64_t>(out - offset) & ~std::uint64_t{0} >> (64 - 8 * offset);
  for (std::size_t filled = offset; filled < 8; filled *= 2) pattern |= pattern << 8 * filled;
  for (std::size_t done = 0; done < length; done += kWholePatternBytes[offset]) std::memcpy(out + done, &pattern, 8);
}

// Both positions may pass their ends by a short element, into the padding.
struct Decoder {
  const char* in;
  const char* const in_end;
  char* const out_begin;
  char* out;
  char* const out_end;

  HWY_INLINE bool decode_literal(unsigned tag) {
    std::size_t length = (tag >> 2) + 1;
    if (length > kFirstLongLiteral) {
      const std::size_t size_bytes = length - kFirstLongLiteral;
      length = (load<std::uint64_t>(in) & ((std::uint64_t{1} << 8 * size_bytes) - 1)) + 1;
      in += size_bytes;
    }
    if (static_cast<std::ptrdiff_t>(length) > std::min(in_end - in, out_end - out)) return false;
    std::memcpy(out, in, length);
    in += length;
    out += length;
    return true;
  }

  HWY_INLINE bool decode_any_element() {
    const auto tag = static_cast<std::uint8_t>(*in++);
    const unsigned kind = tag & 3;
    if (kind == kLiteral) return decode_literal(tag);
    const std::size_t offset_bytes = std::size_t{1} << (kind - 1);
    const std::size_t offset =
        (load<std::uint64_t>(in) & ((std::uint64_t{1} << 8 * offset_bytes) - 1)) | (kind == 1 ? tag >> 5 << 8 : 0);
    const std::ptrdiff_t length = kShortForms[tag].length;
    if (offset == 0 || offset > static_cast<std::size_t>(out - out_begin) || length > out_end - out) return false;
    repeat(out, offset, length);
    in += offset_bytes;
    out += length;
    return true;
  }

  // Leaves `in` alone, and does nothing unless the element is short and plainly valid.
  HWY_INLINE bool try_short_element(const char* element) {
    const auto tag = static_cast<std::uint8_t>(*element);
    const ShortForm& form = kShortForms[tag];
    const std::size_t offset = (load<std::uint32_t>(element + 1) & form.offset_mask) | form.offset_bits;
    if (offset < form.length || offset > static_cast<std::size_t>(out - out_begin) || out >= out_end) [[unlikely]] {
      return false;
    }
    const char* literal = element + 1;
    const char* earlier = out - offset;
    asm("" : "+r"(literal), "+r"(earlier));  // Makes the choice a conditional move, since it cannot be predicted.
    move_short((tag & 3) == kLiteral ? literal : earlier, out);
    out += form.length;
    return true;
  }

  HWY_INLINE bool decode_window() {
    const char* const window = in;
    const std::size_t size = std::min<std::size_t>(kWindowBytes, in_end - in);
    const Steps steps(window, size);
    std::size_t position = 0;
    while (position < size) {
      if (try_short_element(window + position)) [[likely]] {
        const std::size_t second = steps.after_one(position);
        if (second < size && try_short_element(window + second)) [[likely]] {
          position = steps.after_two(position);
          continue;
        }
        position = second;
        if (position >= size) break;
      }
      in = window + position;
      if (!decode_any_element()) return false;
      position = in - window;
    }
    in = window + position;
    return true;
  }
};

}  // namespace

// Goes on until `spare_bytes` or fewer are left, or an element is malformed. Returns whether it took all of the input,
// and the size of the output.
std::pair<bool, std::size_t> expand_elements(std::string_view input, std::span<char> output,
                                             std::ptrdiff_t spare_bytes) {
  Decoder decoder{input.data(), input.data() + input.size(), output.data(), output.data(),
                  output.data() + output.size()};
  const auto is_sound = [&] {
    while (can_expand_snappy_batches() && decoder.in_end - decoder.in >= std::max(spare_bytes, kMinSnappyBatchBytes)) {
      if (!expand_snappy_batches(decoder.in, decoder.in_end, decoder.out, output)) return false;
      if (decoder.in_end - decoder.in > spare_bytes && !decoder.decode_any_element()) return false;
    }
    while (decoder.in_end - decoder.in > spare_bytes) {
      if (!decoder.decode_window()) return false;
    }
    return true;
  }();
  return {is_sound && decoder.in == decoder.in_end, static_cast<std::size_t>(decoder.out - output.data())};
}

}  // namespace tiercel::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel::parquet {

bool expand_snappy(std::string_view input, std::span<char> output) {
  ByteCursor cursor(input);
  return cursor.take_varint() == output.size() &&
         TIERCEL_SIMD_DISPATCH(expand_elements)(cursor.rest(), output, 0) == std::pair(true, output.size());
}

std::size_t expand_snappy_prefix(std::string_view input, std::span<char> output) {
  // A window's last short element then lies wholly in the input. A long one that is cut ends the decoding.
  constexpr std::ptrdiff_t kSpareBytes = 4096 + 64;
  ByteCursor cursor(input);
  if (cursor.take_varint() != output.size()) return 0;
  return std::min(TIERCEL_SIMD_DISPATCH(expand_elements)(cursor.rest(), output, kSpareBytes).second, output.size());
}

}  // namespace tiercel::parquet
#endif
