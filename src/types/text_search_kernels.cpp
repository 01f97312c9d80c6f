#include <algorithm>
#include <cstring>

#include "common/simd.h"
#include "types/mask.h"
#include "types/text_search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/text_search_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "types/lane_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::string_view;
using std::uint64_t;

// Finds where a needle may start, by its first, middle and last byte.
class Probe {
 public:
  explicit Probe(string_view needle)
      : middle_(needle.size() / 2),
        last_(needle.size() - 1),
        first_bytes_(hn::Set(Tag(), needle[0])),
        middle_bytes_(hn::Set(Tag(), needle[middle_])),
        last_bytes_(hn::Set(Tag(), needle[last_])) {}

  // A bit for each of `count` starts, at most 64. It reads only what a needle at one of those starts would cover.
  HWY_INLINE uint64_t candidates(const char* text, size_t count) const {
    const Tag d;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text);
#if HWY_TARGET == HWY_AVX3
    const hn::Mask<Tag> starts = {_bzhi_u64(~uint64_t{0}, static_cast<unsigned>(count))};
    return starts.raw & compare(hn::MaskedLoad(starts, d, bytes), hn::MaskedLoad(starts, d, bytes + middle_),
                                hn::MaskedLoad(starts, d, bytes + last_));
#else
    uint64_t bits = 0;
    if (count < hn::Lanes(d)) {
      for (size_t i = 0; i < count; ++i) {
        bits |= uint64_t{bytes[i] == hn::GetLane(first_bytes_) && bytes[i + last_] == hn::GetLane(last_bytes_)} << i;
      }
      return bits;
    }
    for (size_t next = 0; next < count; next += hn::Lanes(d)) {
      const size_t i = std::min(next, count - hn::Lanes(d));
      bits |= compare(hn::LoadU(d, bytes + i), hn::LoadU(d, bytes + i + middle_), hn::LoadU(d, bytes + i + last_)) << i;
    }
    return bits;
#endif
  }

 private:
  using Tag = hn::ScalableTag<std::uint8_t>;

  HWY_INLINE uint64_t compare(hn::Vec<Tag> first, hn::Vec<Tag> middle, hn::Vec<Tag> last) const {
    const auto differences =
        hn::Or3(hn::Xor(first, first_bytes_), hn::Xor(middle, middle_bytes_), hn::Xor(last, last_bytes_));
    return lane_bits(Tag(), hn::Eq(differences, hn::Zero(Tag())));
  }

  size_t middle_;
  size_t last_;
  hn::Vec<Tag> first_bytes_;
  hn::Vec<Tag> middle_bytes_;
  hn::Vec<Tag> last_bytes_;
};

HWY_INLINE bool occurs_at(const char* text, string_view needle) {
#if HWY_TARGET == HWY_AVX3
  if (needle.size() <= 32) {
    const __mmask32 bytes = _bzhi_u32(~0U, static_cast<unsigned>(needle.size()));
    return _mm256_cmpneq_epi8_mask(_mm256_maskz_loadu_epi8(bytes, text),
                                   _mm256_maskz_loadu_epi8(bytes, needle.data())) == 0;
  }
#endif
  return std::memcmp(text, needle.data(), needle.size()) == 0;
}

// The needle is not empty.
HWY_INLINE size_t find_needle(string_view haystack, string_view needle) {
  const size_t start_count = haystack.size() + 1 - std::min(needle.size(), haystack.size() + 1);
  const Probe probe(needle);
  size_t first = 0;
  do {
    uint64_t bits = probe.candidates(haystack.data() + first, std::min<size_t>(start_count - first, 64));
    for (; bits != 0; bits &= bits - 1) {
      const size_t start = first + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
      if (occurs_at(haystack.data() + start, needle)) return start;
    }
    first += 64;
  } while (first < start_count);
  return string_view::npos;
}

size_t find_kernel(string_view haystack, string_view needle) { return find_needle(haystack, needle); }

HWY_INLINE bool match_pattern(const TextPattern& pattern, string_view text) {
  if (const size_t fixed_bytes = pattern.prefix.size() + pattern.suffix.size(); fixed_bytes != 0) {
    if (text.size() < fixed_bytes || !occurs_at(text.data(), pattern.prefix) ||
        !occurs_at(text.data() + text.size() - pattern.suffix.size(), pattern.suffix)) {
      return false;
    }
    text = {text.data() + pattern.prefix.size(), text.size() - fixed_bytes};
  }
  for (const std::string& middle : pattern.middles) {
    const size_t start = find_needle(text, middle);
    if (start == string_view::npos) return false;
    text.remove_prefix(start + middle.size());
  }
  return true;
}

bool match_kernel(const TextPattern& pattern, string_view text) { return match_pattern(pattern, text); }

// The middle part with the fewest candidates near the start of the text.
string_view rarest_middle(const TextPattern& pattern, string_view text) {
  constexpr size_t kSampleBytes = 16 * 1024;
  text = text.substr(0, kSampleBytes);
  string_view rarest = pattern.middles[0];
  if (pattern.middles.size() == 1) return rarest;
  size_t fewest = string_view::npos;
  for (const std::string& middle : pattern.middles) {
    const Probe probe(middle);
    size_t count = 0;
    for (size_t first = 0; first + 64 + middle.size() <= text.size(); first += 64) {
      count += hwy::PopCount(probe.candidates(text.data() + first, 64));
    }
    if (count < fewest) rarest = middle;
    fewest = std::min(fewest, count);
  }
  return rarest;
}

// The row, from `row` on, that holds a byte.
HWY_INLINE size_t advance_to_byte(const std::int32_t* offsets, size_t row, size_t byte) {
  const hn::ScalableTag<std::int32_t> d;
  const auto limit = hn::Set(d, static_cast<std::int32_t>(byte + 1));
  size_t step = 0;
  do {
    step = hn::CountTrue(d, hn::Lt(hn::LoadU(d, offsets + row + 1), limit));
    row += step;
  } while (step == hn::Lanes(d));
  return row;
}

void search_kernel(PackedText text, size_t row_count, const TextPattern& pattern, uint64_t* matches) {
  // The sweep of a stretch has no branch on the data; its candidates are checked while the bytes are still in L1.
  constexpr size_t kStretchWords = 64;
  constexpr size_t kStretchBytes = kStretchWords * 64;
  const auto begin = static_cast<size_t>(text.offsets[0]);
  const auto end = static_cast<size_t>(text.offsets[row_count]);
  const string_view needle = rarest_middle(pattern, {text.bytes + begin, end - begin});
  if (end - begin < needle.size()) return;
  const size_t starts_end = end - needle.size() + 1;
  const Probe probe(needle);
  size_t row = 0;
  size_t checked_end = 0;
  for (size_t stretch = begin; stretch < starts_end; stretch += kStretchBytes) {
    uint64_t candidates[kStretchWords];
    size_t positions[kStretchWords];
    size_t count = 0;
    const auto sweep = [&](size_t first, size_t start_count) HWY_ATTR {
      __builtin_prefetch(text.bytes + first + kStretchBytes);
      candidates[count] = probe.candidates(text.bytes + first, start_count);
      positions[count] = first;
      count += candidates[count] != 0;
    };
    const size_t stretch_end = std::min(stretch + kStretchBytes, starts_end);
    size_t first = stretch;
    for (; first + 64 <= stretch_end; first += 64) sweep(first, 64);
    if (first < stretch_end) sweep(first, stretch_end - first);

    for (size_t i = 0; i < count; ++i) {
      for (uint64_t bits = candidates[i]; bits != 0; bits &= bits - 1) {
        const size_t byte = positions[i] + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
        if (byte < checked_end) continue;
        row = advance_to_byte(text.offsets, row, byte);
        __builtin_prefetch(text.offsets + row + 256);
        checked_end = static_cast<size_t>(text.offsets[row + 1]);
        const string_view value = {text.bytes + text.offsets[row], text.bytes + checked_end};
        matches[row / 64] |= uint64_t{match_pattern(pattern, value)} << (row % 64);
      }
    }
  }
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

std::size_t find_substring(std::string_view haystack, std::string_view needle) {
  return needle.empty() ? 0 : TIERCEL_SIMD_DISPATCH(find_kernel)(haystack, needle);
}

bool TextPattern::matches(std::string_view text) const { return TIERCEL_SIMD_DISPATCH(match_kernel)(*this, text); }

void search_packed_text(PackedText text, std::size_t row_count, const TextPattern& pattern, std::uint64_t* matches) {
  TIERCEL_SIMD_DISPATCH(search_kernel)(text, row_count, pattern, matches);
}

}  // namespace tiercel
#endif
