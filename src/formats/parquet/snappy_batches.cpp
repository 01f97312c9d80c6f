#include "formats/parquet/snappy_batches.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/simd.h"
#include "formats/parquet/byte_cursor.h"

#if defined(__x86_64__)
#include <immintrin.h>

// Highway 1.0.3 has these instructions only in a target that cannot be chosen safely, so they are written out.
#define TIERCEL_VBMI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi,bmi,bmi2,popcnt")))

namespace tiercel::parquet {
namespace {

using std::ptrdiff_t;
using std::size_t;
using std::uint64_t;
using Bytes = std::array<std::uint8_t, 64>;

// Input is taken in windows of 64 bytes. An element has at least two.
constexpr size_t kMaxWindows = 32;
constexpr size_t kMaxElements = (kMaxWindows + 1) * 32;
constexpr ptrdiff_t kMaxOffset = 0xffff;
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

// The passes are apart so that each has a short chain of latencies, and the processor overlaps many windows.
class ElementBatch {
 public:
  // Returns how many bytes of input the batch takes. It ends early at an element that it cannot hold.
  TIERCEL_VBMI size_t list(const char* in, size_t window_count) {
    Jumps jumps[kMaxWindows];
    for (size_t i = 0; i < window_count; ++i) find_jumps(in + i * 64, jumps[i]);
    size_t count = 0;
    size_t base = 0;
    unsigned start = 0;
    for (const Jumps& window : std::span(jumps, window_count)) {
      const __m512i positions = follow_jumps(window, start);
      const __m512i bytes = _mm512_loadu_si512(in + base);
      const __m512i tags = look_up(bytes, positions);
      const __m512i operands = _mm512_permutex2var_epi8(bytes, _mm512_add_epi8(positions, words_of(0x0201)),
                                                        _mm512_loadu_si512(in + base + 64));
      _mm512_storeu_si512(lengths_ + count, tags);
      _mm512_storeu_si512(operands_ + count,
                          _mm512_mask_add_epi16(operands, _mm512_testn_epi16_mask(tags, words_of(3)),
                                                _mm512_srli_epi16(positions, 8), words_of(base + 1)));
      count +=
          std::popcount(_cvtmask64_u64(_mm512_cmpneq_epi8_mask(positions, look_up(window.ahead[0], positions)))) / 2;
      start = window.exits[start];
      if (start >= kStop) break;
      ++count;
      start -= 64;
      base += 64;
    }
    count_ = count;
    stopped_ = start >= kStop;
    return base + start % kStop;
  }

  bool stopped() const { return stopped_; }

  // Turns tags and operands into lengths and sources, and returns the sum of the lengths.
  TIERCEL_VBMI size_t decode() {
    __m512i sums = words_of(0);
    size_t overlapping = 0;
    size_t one_word_back = 0;
    size_t long_ones = 0;
    for (size_t i = 0; i < count_; i += 32) {
      const __mmask32 live = _bzhi_u32(~0U, static_cast<unsigned>(std::min<size_t>(count_ - i, 32)));
      const __m512i tags = _mm512_maskz_loadu_epi16(live, lengths_ + i);
      const __m512i operands = _mm512_maskz_loadu_epi16(live, operands_ + i);
      const __mmask32 copies = _mm512_test_epi16_mask(tags, words_of(3));
      const __mmask32 near = _mm512_test_epi16_mask(tags, words_of(1));
      const __m512i high = _mm512_srli_epi16(tags, 10);
      __m512i lengths =
          _mm512_mask_add_epi16(_mm512_maskz_add_epi16(live, high, words_of(1)), near, high & words_of(7), words_of(4));
      const __m512i offsets = _mm512_mask_mov_epi16(
          operands, near, (operands & words_of(255)) | (_mm512_srli_epi16(tags, 5) & words_of(0x700)));
      const __mmask32 overlaps = _mm512_mask_cmplt_epu16_mask(copies, offsets, lengths);
      sums = _mm512_add_epi16(sums, lengths);
      overlapping += std::popcount(_cvtmask32_u32(overlaps));
      one_word_back += std::popcount(_cvtmask32_u32(_mm512_mask_cmpeq_epi16_mask(copies, offsets, words_of(8))));
      long_ones += std::popcount(_cvtmask32_u32(_mm512_cmpgt_epu16_mask(lengths, words_of(16))));
      lengths = _mm512_mask_add_epi16(lengths, overlaps, lengths, words_of(kOverlaps));
      lengths = _mm512_mask_add_epi16(lengths, _mm512_mask_cmplt_epu16_mask(overlaps, offsets, words_of(8)), lengths,
                                      words_of(kOverlapsInWord));
      _mm512_store_si512(lengths_ + i, lengths);
      store_sources(i, _mm512_maskz_extracti64x4_epi64(0xf, offsets, 0), static_cast<__mmask16>(copies));
      store_sources(i + 16, _mm512_maskz_extracti64x4_epi64(0xf, offsets, 1), static_cast<__mmask16>(copies >> 16));
    }
    style_ = one_word_back * 10 > count_ * 3 ? Style::kOrderedWords
             : long_ones * 16 > count_       ? Style::kLong
             : overlapping * 64 > count_     ? Style::kWords
                                             : Style::kShort;
    alignas(64) std::uint16_t lanes[32];
    _mm512_store_si512(lanes, sums);
    unsigned total = 0;
    for (const std::uint16_t lane : lanes) total += lane;
    return total;
  }

  // Whether no copy starts before the output does.
  bool stays_within(ptrdiff_t written) const {
    for (size_t i = 0; i < count_ && written < kMaxOffset; written += lengths_[i++] & kLengthBits) {
      if (written + sources_[i] < 0) return false;
    }
    return true;
  }

  // Fails on an offset of 0.
  TIERCEL_VBMI bool copy(const char* in, char* out, ptrdiff_t written) const {
    if (style_ == Style::kOrderedWords && written >= 8) return copy_ordered_words(in, out);
    if (style_ == Style::kLong) return copy_each<Style::kLong>(in, out);
    return style_ == Style::kShort ? copy_each<Style::kShort>(in, out) : copy_each<Style::kWords>(in, out);
  }

 private:
  // How most of a batch is best copied. A load that spans several recent stores has to wait for them.
  enum class Style : std::uint8_t {
    kShort,         // One move of 16 bytes.
    kLong,          // One move of 64 bytes.
    kWords,         // Two moves of a word, for numbers that repeat soon.
    kOrderedWords,  // The last word stays in a register, for numbers that are much like the one before.
  };

  TIERCEL_VBMI void store_sources(size_t first, __m256i offsets, __mmask16 copies) {
    const __m512i wide = _mm512_maskz_cvtepu16_epi32(0xffff, offsets);
    _mm512_store_si512(sources_ + first, _mm512_mask_sub_epi32(wide, copies, words_of(0), wide));
  }

  // By a conditional move, since the choice cannot be predicted.
  template <int kLimit>
  static const char* out_if_below(ptrdiff_t source, const char* in, const char* out) {
    asm("cmp %3, %2; cmovl %1, %0" : "+r"(in) : "r"(out), "r"(source), "i"(kLimit) : "cc");
    return in;
  }

  TIERCEL_VBMI static bool copy_any(const char* in, char* out, ptrdiff_t source) {
    const ptrdiff_t period = source < 0 ? std::min<ptrdiff_t>(-source, 64) : 64;
    const __m512i bytes = _mm512_loadu_si512((source < 0 ? out : in) + source);
    _mm512_storeu_si512(out, look_up(bytes, _mm512_load_si512(&kRepeats[period - 1])));
    return source != 0;
  }

  template <Style kStyle>
  [[gnu::noinline]] TIERCEL_VBMI bool copy_each(const char* in, char* out) const {
    const size_t count = count_;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const ptrdiff_t source = sources_[i];
      size_t length = kStyle == Style::kWords ? lengths_[i] % kOverlaps : lengths_[i];
      const char* from = out_if_below<0>(source, in, out) + source;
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

  [[gnu::noinline]] TIERCEL_VBMI bool copy_ordered_words(const char* in, char* out) const {
    const size_t count = count_;
    auto last = load<uint64_t>(out - 8);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      const ptrdiff_t source = sources_[i];
      const size_t length = lengths_[i] & kLengthBits;
      // A copy from one word back loads the input instead, which nothing has just stored.
      const uint64_t repeats = 0 - uint64_t{source == -8};
      if ((length & ~repeats) > 8 || static_cast<size_t>(source + 7) < 8) [[unlikely]] {
        if (!copy_any(in, out, source)) return false;
        last = load<uint64_t>((out += length) - 8);
        continue;
      }
      auto word = load<uint64_t>(out_if_below<-8>(source, in, out) + (source & ~repeats));
      asm("cmp $-8, %2; cmove %1, %0" : "+r"(word) : "r"(last), "r"(source) : "cc");
      _mm512_storeu_si512(out, _mm512_set1_epi64(static_cast<std::int64_t>(word)));
      last = last >> 8 >> ((length - 1) * 8 & 63) | word << ((0 - length) * 8 & 63);
      out += length;
    }
    return true;
  }

  alignas(64) std::uint16_t lengths_[kMaxElements];  // At first the tags, in both bytes.
  alignas(64) std::uint16_t operands_[kMaxElements];
  alignas(64) std::int32_t sources_[kMaxElements];  // A literal's position in the input, or minus a copy's offset.
  size_t count_ = 0;
  bool stopped_ = false;
  Style style_ = Style::kShort;
};

}  // namespace

bool can_expand_snappy_batches() { return simd_level() == SimdLevel::kAvx512 && __builtin_cpu_supports("avx512vbmi"); }

bool expand_snappy_batches(const char*& in, const char* in_end, char*& out, std::span<char> output) {
  ElementBatch batch;
  // Batches start small, since what follows a long literal is often another.
  for (size_t windows = 2; in_end - in >= kMinSnappyBatchBytes; windows = std::min(windows * 4, kMaxWindows)) {
    const size_t taken = batch.list(in, std::min<size_t>((in_end - in) / 64 - 1, windows));
    const size_t bytes = batch.decode();
    const ptrdiff_t written = out - output.data();
    if (written + bytes > output.size() || !batch.stays_within(written) || !batch.copy(in, out, written)) return false;
    in += taken;
    out += bytes;
    if (batch.stopped()) break;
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
