#include "formats/parquet/snappy_batches.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "common/simd.h"
#include "formats/parquet/byte_cursor.h"

#if defined(__x86_64__)
#include <immintrin.h>

// Highway 1.0.3 has these instructions only in a target that cannot be chosen safely, so they are written out.
#define TIERCEL_VBMI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))

namespace tiercel::parquet {
namespace {

using std::ptrdiff_t;
using std::size_t;
using std::uint64_t;
using Bytes = std::array<std::uint8_t, 64>;

// Input is taken in windows of 64 bytes. An element has at least two.
constexpr size_t kMaxWindows = 32;
constexpr size_t kMaxElements = (kMaxWindows + 1) * 32;
// Added to the position of an element that is left to the caller.
constexpr unsigned kStop = 128;
// Added to the length of a copy that overlaps its source: always, and if it does so within a word.
constexpr unsigned kOverlaps = 256;
constexpr unsigned kOverlapsInWord = 128;
constexpr unsigned kLengthBits = 127;

template <typename Entry>
constexpr Bytes tabulate(Entry entry) {
  Bytes bytes{};
  for (unsigned i = 0; i < 64; ++i) bytes[i] = static_cast<std::uint8_t>(entry(i));
  return bytes;
}

alignas(64) constexpr Bytes kPositions = tabulate([](unsigned i) { return i; });
// Input bytes of a copy by the low bits of its tag, and of a literal by the high ones.
alignas(64) constexpr Bytes kCopyBytes = tabulate([](unsigned i) { return i % 4 == 3 ? kStop : i % 4 + 1; });
alignas(64) constexpr Bytes kLiteralBytes = tabulate([](unsigned i) { return i >= 60 ? kStop : i + 2; });
// Entry n repeats n + 1 bytes.
alignas(64) constexpr std::array<Bytes, 64> kRepeats = [] {
  std::array<Bytes, 64> repeats{};
  for (unsigned n = 0; n < 64; ++n) repeats[n] = tabulate([n](unsigned i) { return i % (n + 1); });
  return repeats;
}();

// The zeroing form, since GCC 12 warns of the undefined register in the other.
TIERCEL_VBMI __m512i look_up(__m512i table, __m512i indexes) {
  return _mm512_maskz_permutexvar_epi8(~0ULL, indexes, table);
}
TIERCEL_VBMI __m512i bytes_of(unsigned value) { return _mm512_set1_epi8(static_cast<char>(value)); }
TIERCEL_VBMI __m512i words_of(size_t value) { return _mm512_set1_epi16(static_cast<std::int16_t>(value)); }

// For each position in a window, as if an element started there.
struct Jumps {
  __m512i ahead[5];         // Where the 1st, 2nd, 4th, 8th and 16th element after it starts, or else the window's last.
  alignas(64) Bytes exits;  // Where the first element past the window starts, or kStop plus a position inside it.
};

TIERCEL_VBMI void find_jumps(const char* window, Jumps& jumps) {
  const __m512i tags = _mm512_loadu_si512(window);
  const __m512i positions = _mm512_load_si512(&kPositions);
  const __m512i sizes = _mm512_mask_permutexvar_epi8(look_up(_mm512_load_si512(&kCopyBytes), tags),
                                                     _mm512_testn_epi8_mask(tags, bytes_of(3)),
                                                     _mm512_srli_epi16(tags, 2), _mm512_load_si512(&kLiteralBytes));
  const __m512i next = _mm512_add_epi8(positions, sizes);
  __m512i ahead = jumps.ahead[0] = _mm512_mask_mov_epi8(positions, _mm512_testn_epi8_mask(next, bytes_of(0xc0)), next);
#pragma GCC unroll 4
  for (size_t i = 1; i < 5; ++i) jumps.ahead[i] = ahead = look_up(ahead, ahead);
  _mm512_store_si512(&jumps.exits, look_up(look_up(next, ahead), ahead));
}

// The position of the n-th element from `start`, in both bytes of word n.
TIERCEL_VBMI __m512i follow_jumps(const Jumps& jumps, unsigned start) {
  constexpr uint64_t kWordsWithBit[] = {0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00, 0xffff0000ffff0000,
                                        0xffffffff00000000};
  __m512i positions = bytes_of(start);
#pragma GCC unroll 5
  for (size_t i = 0; i < 5; ++i)
    positions = _mm512_mask_permutexvar_epi8(positions, kWordsWithBit[i], positions, jumps.ahead[i]);
  return positions;
}

// Elements as the input has them, a word of each array for each.
struct ListedElements {
  // Returns how many bytes of input they take. The list ends early at an element that it cannot hold.
  // The two passes are apart so that each has a short chain of latencies, and the processor overlaps many windows.
  TIERCEL_VBMI size_t list(const char* in, size_t window_count) {
    Jumps jumps[kMaxWindows];
    for (size_t i = 0; i < window_count; ++i) find_jumps(in + i * 64, jumps[i]);
    size_t listed = 0;
    size_t base = 0;
    unsigned start = 0;
    for (const Jumps& window : std::span(jumps, window_count)) {
      const __m512i starts = follow_jumps(window, start);
      const __m512i bytes = _mm512_loadu_si512(in + base);
      _mm512_storeu_si512(tags + listed, look_up(bytes, starts));
      _mm512_storeu_si512(operands + listed, _mm512_permutex2var_epi8(bytes, _mm512_add_epi8(starts, words_of(0x0201)),
                                                                      _mm512_loadu_si512(in + base + 64)));
      _mm512_storeu_si512(positions + listed, _mm512_add_epi16(_mm512_srli_epi16(starts, 8), words_of(base + 1)));
      listed += std::popcount(_cvtmask64_u64(_mm512_cmpneq_epi8_mask(starts, look_up(window.ahead[0], starts)))) / 2;
      start = window.exits[start];
      if (start >= kStop) break;
      ++listed;
      start -= 64;
      base += 64;
    }
    count = listed;
    stopped = start >= kStop;
    return base + start % kStop;
  }

  alignas(64) std::uint16_t tags[kMaxElements];       // In both bytes.
  alignas(64) std::uint16_t operands[kMaxElements];   // The two bytes after the tag.
  alignas(64) std::uint16_t positions[kMaxElements];  // Of the byte after the tag.
  size_t count = 0;
  bool stopped = false;
};

// Up to 32 elements, decoded. The lanes past them are literals of no length.
struct Decoded {
  TIERCEL_VBMI Decoded(const ListedElements& listed, size_t first)
      : live(_bzhi_u32(~0U, static_cast<unsigned>(std::min<size_t>(listed.count - first, 32)))),
        tags(_mm512_maskz_loadu_epi16(live, listed.tags + first)),
        copies(_mm512_test_epi16_mask(tags, words_of(3))) {
    const __m512i operands = _mm512_maskz_loadu_epi16(copies, listed.operands + first);
    const __mmask32 near = _mm512_test_epi16_mask(tags, words_of(1));
    const __m512i high = _mm512_srli_epi16(tags, 10);
    lengths =
        _mm512_mask_add_epi16(_mm512_maskz_add_epi16(live, high, words_of(1)), near, high & words_of(7), words_of(4));
    offsets = _mm512_mask_mov_epi16(operands, near,
                                    (operands & words_of(255)) | (_mm512_srli_epi16(tags, 5) & words_of(0x700)));
  }

  TIERCEL_VBMI __mmask32 longer_than(size_t length) const { return _mm512_cmpgt_epu16_mask(lengths, words_of(length)); }
  TIERCEL_VBMI __mmask32 overlaps() const { return _mm512_mask_cmplt_epu16_mask(copies, offsets, lengths); }

  __mmask32 live;
  __m512i tags;
  __mmask32 copies;
  __m512i lengths;
  __m512i offsets;  // 0 for a literal.
};

// How most of a batch is best copied. A load that spans several recent stores has to wait for them.
enum class Style : std::uint8_t {
  kShort,  // One move of 16 bytes.
  kLong,   // One move of 64 bytes.
  kWords,  // Two moves of a word, for numbers that repeat soon.
  // A number is often one or two literal bytes and a copy of the rest, which make one word.
  kPatchedWords,
  kRepeatedWords,  // The same, where sorted numbers often repeat.
};

// Judges by the first elements.
TIERCEL_VBMI Style choose_style(const ListedElements& listed) {
  const size_t count = std::min<size_t>(listed.count, 128);
  size_t short_literals = 0;
  size_t other_literals = 0;
  size_t overlapping = 0;
  size_t repeats = 0;
  size_t long_ones = 0;
  for (size_t i = 0; i < count; i += 32) {
    const Decoded some(listed, i);
    short_literals += std::popcount(some.live & ~some.copies & ~some.longer_than(2));
    other_literals += std::popcount(~some.copies & some.longer_than(2));
    overlapping += std::popcount(some.overlaps());
    repeats += std::popcount(_mm512_mask_cmpeq_epi16_mask(some.overlaps(), some.offsets, words_of(8)));
    long_ones += std::popcount(some.longer_than(16));
  }
  if (short_literals * 4 > count && other_literals * 32 < count)
    return repeats * 32 > count ? Style::kRepeatedWords : Style::kPatchedWords;
  return long_ones * 16 > count ? Style::kLong : overlapping * 32 > count ? Style::kWords : Style::kShort;
}

// What a batch's elements come to.
class Extent {
 public:
  TIERCEL_VBMI Extent() : lengths_(words_of(0)), offsets_(words_of(0)) {}

  TIERCEL_VBMI void add(const Decoded& some) {
    lengths_ = _mm512_add_epi16(lengths_, some.lengths);
    offsets_ = _mm512_max_epu16(offsets_, some.offsets);
  }

  TIERCEL_VBMI size_t bytes() const {
    const auto lanes = std::bit_cast<std::array<std::uint16_t, 32>>(lengths_);
    return std::accumulate(lanes.begin(), lanes.end(), 0U);
  }
  TIERCEL_VBMI bool reaches_beyond(size_t written) const {
    return _mm512_cmpgt_epu16_mask(offsets_, words_of(std::min<size_t>(written, 0xffff))) != 0;
  }

 private:
  __m512i lengths_;
  __m512i offsets_;
};

// Any element, whose source is a position in the input or minus an offset. Fails on an offset of 0.
TIERCEL_VBMI bool copy_any(const char* in, char* out, ptrdiff_t source) {
  const ptrdiff_t period = source < 0 ? std::min<ptrdiff_t>(-source, 64) : 64;
  const __m512i bytes = _mm512_loadu_si512((source < 0 ? out : in) + source);
  _mm512_storeu_si512(out, look_up(bytes, _mm512_load_si512(&kRepeats[period - 1])));
  return source != 0;
}

// One move for each element.
class Moves {
 public:
  TIERCEL_VBMI Moves(const ListedElements& listed, Extent& extent) : count_(listed.count) {
    for (size_t i = 0; i < count_; i += 32) {
      const Decoded some(listed, i);
      extent.add(some);
      const __mmask32 in_word = _mm512_mask_cmplt_epu16_mask(some.overlaps(), some.offsets, words_of(8));
      const __m512i lengths = _mm512_mask_add_epi16(some.lengths, some.overlaps(), some.lengths, words_of(kOverlaps));
      _mm512_store_si512(lengths_ + i, _mm512_mask_add_epi16(lengths, in_word, lengths, words_of(kOverlapsInWord)));
      const __m512i sources = _mm512_mask_mov_epi16(_mm512_load_si512(listed.positions + i), some.copies, some.offsets);
      store_sources(i, _mm512_maskz_extracti64x4_epi64(0xf, sources, 0), static_cast<__mmask16>(some.copies));
      store_sources(i + 16, _mm512_maskz_extracti64x4_epi64(0xf, sources, 1),
                    static_cast<__mmask16>(some.copies >> 16));
    }
  }

  // Whether no copy starts before the output does.
  bool stay_within(ptrdiff_t written) const {
    for (size_t i = 0; i < count_; written += lengths_[i++] & kLengthBits) {
      if (written + sources_[i] < 0) return false;
    }
    return true;
  }

  template <Style kStyle>
  [[gnu::noinline]] TIERCEL_VBMI bool make(const char* in, char* out) const {
    const size_t count = count_;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const ptrdiff_t source = sources_[i];
      size_t length = kStyle == Style::kWords ? lengths_[i] % kOverlaps : lengths_[i];
      const char* from = in;
      // A conditional move, since the choice cannot be predicted.
      asm("test %2, %2; cmovs %1, %0" : "+r"(from) : "r"(out), "r"(source) : "cc");
      from += source;
      if (length > (kStyle == Style::kLong ? 64 : 16)) [[unlikely]] {
        if (!copy_any(in, out, source)) return false;
        length &= kLengthBits;
      } else if constexpr (kStyle == Style::kLong) {
        _mm512_storeu_si512(out, _mm512_loadu_si512(from));
      } else if constexpr (kStyle == Style::kShort) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
      } else {
        std::memmove(out, from, 8);
        std::memmove(out + 8, from + 8, 8);
      }
      out += length;
    }
    return true;
  }

 private:
  TIERCEL_VBMI void store_sources(size_t first, __m256i sources, __mmask16 copies) {
    const __m512i wide = _mm512_maskz_cvtepu16_epi32(0xffff, sources);
    _mm512_store_si512(sources_ + first, _mm512_mask_sub_epi32(wide, copies, words_of(0), wide));
  }

  alignas(64) std::uint16_t lengths_[kMaxElements];
  alignas(64) std::int32_t sources_[kMaxElements];
  size_t count_;
};

// One move for a copy and the short literal before it. The copy is extended back over the literal's bytes, which are
// then patched in, so numbers are loaded and stored whole. No offset may reach beyond the output's start.
template <Style kStyle>
class PatchedMoves {
 public:
  TIERCEL_VBMI PatchedMoves(ListedElements& listed, Extent& extent) {
    listed.tags[listed.count] = 0;
    size_t count = 0;
    __m512i lengths_before = words_of(0);
    __m512i operands_before = words_of(0);
    for (size_t i = 0; i < listed.count; i += 32) {
      const Decoded some(listed, i);
      extent.add(some);
      const __mmask32 absorbed = _mm512_mask_test_epi16_mask(_mm512_testn_epi16_mask(some.tags, words_of(0xfb)),
                                                             _mm512_loadu_si512(listed.tags + i + 1), words_of(3));
      const __m512i own = _mm512_maskz_mov_epi16(absorbed, some.lengths);
      const __m512i patched = shifted_in(lengths_before, own);
      const __m512i masks =
          _mm512_sub_epi16(_mm512_sllv_epi16(words_of(1), _mm512_slli_epi16(patched, 3)), words_of(1));
      const __m512i lengths = _mm512_add_epi16(some.lengths, patched);
      // A literal has an offset of 0, so it is unusual too.
      const __mmask32 too_long = _mm512_cmpgt_epu16_mask(lengths, words_of(kStyle == Style::kPatchedWords ? 16 : 8));
      const __mmask32 repeats =
          kStyle == Style::kPatchedWords
              ? 0
              : _mm512_mask_cmple_epu16_mask(_mm512_cmpeq_epi16_mask(some.offsets, words_of(8)), lengths, words_of(64));
      const __mmask32 unusual = _mm512_cmplt_epu16_mask(some.offsets, words_of(8)) | (too_long & ~repeats);
      const __mmask32 kept = some.live & ~absorbed;
      const __m512i flags = _mm512_mask_mov_epi16(words_of(kUnusual | kIsLiteral), some.copies, words_of(kUnusual));
      pack(lengths_ + count, kept, _mm512_mask_add_epi16(lengths, unusual, lengths, flags));
      pack(offsets_ + count, kept,
           _mm512_mask_mov_epi16(_mm512_load_si512(listed.positions + i), some.copies, some.offsets));
      pack(masks_ + count, kept, masks);
      pack(patches_ + count, kept, shifted_in(operands_before, _mm512_load_si512(listed.operands + i)) & masks);
      count += std::popcount(kept);
    }
    count_ = count;
  }

  [[gnu::noinline]] TIERCEL_VBMI bool make(const char* in, char* out) const {
    const size_t count = count_;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const size_t length = lengths_[i];
      if (length >= kUnusual) [[unlikely]] {
        if (!make_unusual(i, in, out)) return false;
        out += length % kUnusual;
        continue;
      }
      const char* from = out - offsets_[i];
      const uint64_t word = (load<uint64_t>(from) & ~uint64_t{masks_[i]}) | patches_[i];
      std::memcpy(out, &word, 8);
      if constexpr (kStyle == Style::kPatchedWords) {
        std::memmove(out + 8, from + 8, 8);
      } else {
#pragma GCC unroll 7
        for (size_t byte = 8; byte < 64; byte += 8) {
          std::memcpy(out + byte, &word, 8);
          asm volatile("" ::: "memory");  // The next load gets a word sooner from a scalar store.
        }
      }
      out += length;
    }
    return true;
  }

 private:
  static constexpr unsigned kUnusual = 128;
  static constexpr unsigned kIsLiteral = 256;

  // Each word of the element before, where `before` has the previous 32.
  TIERCEL_VBMI static __m512i shifted_in(__m512i& before, __m512i words) {
    const __m512i shifted =
        _mm512_permutex2var_epi8(before, _mm512_add_epi8(_mm512_load_si512(&kPositions), bytes_of(62)), words);
    before = words;
    return shifted;
  }

  // The merging form, since the zeroing one has a false dependency on some processors.
  TIERCEL_VBMI static void pack(std::uint16_t* out, __mmask32 kept, __m512i words) {
    _mm512_storeu_si512(out, _mm512_mask_compress_epi16(words, kept, words));
  }

  TIERCEL_VBMI bool make_unusual(size_t i, const char* in, char* out) const {
    if (lengths_[i] >= kIsLiteral) return copy_any(in, out, offsets_[i]);
    std::memcpy(out, &patches_[i], 2);
    return copy_any(in, out + std::popcount(masks_[i]) / 8, -ptrdiff_t{offsets_[i]});
  }

  std::uint16_t lengths_[kMaxElements];
  std::uint16_t offsets_[kMaxElements];  // A literal has its position.
  std::uint16_t masks_[kMaxElements];    // The bits that the patch replaces.
  std::uint16_t patches_[kMaxElements];
  size_t count_;
};

// Does nothing, and returns nothing, if a copy may start before the output does.
template <Style kStyle>
TIERCEL_VBMI std::optional<bool> try_patched_moves(ListedElements& listed, const char* in, char*& out,
                                                   std::span<char> output) {
  Extent extent;
  const PatchedMoves<kStyle> moves(listed, extent);
  const auto written = static_cast<size_t>(out - output.data());
  if (extent.reaches_beyond(written)) return std::nullopt;
  if (written + extent.bytes() > output.size() || !moves.make(in, out)) return false;
  out += extent.bytes();
  return true;
}

TIERCEL_VBMI bool expand_listed(ListedElements& listed, const char* in, char*& out, std::span<char> output) {
  const Style style = choose_style(listed);
  const std::optional<bool> patched =
      style == Style::kPatchedWords    ? try_patched_moves<Style::kPatchedWords>(listed, in, out, output)
      : style == Style::kRepeatedWords ? try_patched_moves<Style::kRepeatedWords>(listed, in, out, output)
                                       : std::nullopt;
  if (patched) return *patched;
  Extent extent;
  const Moves moves(listed, extent);
  const auto written = static_cast<size_t>(out - output.data());
  if (written + extent.bytes() > output.size()) return false;
  if (extent.reaches_beyond(written) && !moves.stay_within(static_cast<ptrdiff_t>(written))) return false;
  const bool is_made = style == Style::kLong    ? moves.make<Style::kLong>(in, out)
                       : style == Style::kWords ? moves.make<Style::kWords>(in, out)
                                                : moves.make<Style::kShort>(in, out);
  if (is_made) out += extent.bytes();
  return is_made;
}

}  // namespace

bool can_expand_snappy_batches() { return simd_level() == SimdLevel::kAvx512 && __builtin_cpu_supports("avx512vbmi2"); }

bool expand_snappy_batches(const char*& in, const char* in_end, char*& out, std::span<char> output) {
  ListedElements listed;
  // Batches start small, since what follows a long literal is often another.
  for (size_t windows = 2; in_end - in >= kMinSnappyBatchBytes; windows = std::min(windows * 4, kMaxWindows)) {
    const size_t taken = listed.list(in, std::min<size_t>((in_end - in) / 64 - 1, windows));
    if (!expand_listed(listed, std::exchange(in, in + taken), out, output)) return false;
    if (listed.stopped) break;
  }
  return true;
}

}  // namespace tiercel::parquet
#else
namespace tiercel::parquet {

bool can_expand_snappy_batches() { return false; }
bool expand_snappy_batches(const char*& /*in*/, const char* /*in_end*/, char*& /*out*/, std::span<char> /*output*/) {
  return false;
}

}  // namespace tiercel::parquet
#endif
