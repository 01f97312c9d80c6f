#include "formats/csv/csv_kernels.h"

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/csv_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::csv::HWY_NAMESPACE {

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
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Follows quotes from one word of bytes to the next.
class QuoteTracker {
 public:
  bool inside() const { return inside_ != 0; }

  // The bytes that an escape applies to.
  HWY_INLINE std::uint64_t escaped_by(std::uint64_t escapes) {
    std::uint64_t escaped = escapes_next_;
    escapes_next_ = 0;
    for (escapes &= ~escaped; escapes != 0;) {
      const std::uint64_t escape = escapes & (0 - escapes);
      escaped |= escape << 1;
      escapes_next_ = escape >> 63;
      escapes &= ~(escape | escape << 1);
    }
    return escaped;
  }

  // The bytes between quotes. A quote may open after a separator, or after a closing quote, which makes a doubled one.
  HWY_INLINE std::uint64_t quoted_by(std::uint64_t quotes, std::uint64_t separators) {
    std::uint64_t quoted = inside_;
    while (quotes != 0) {
      const std::uint64_t candidate = running_parity(quotes) ^ inside_;
      const std::uint64_t strays = quotes & candidate & ~((separators | quotes) << 1 | may_open_);
      if (strays == 0) {
        quoted = candidate;
        break;
      }
      quotes ^= strays & (0 - strays);
    }
    inside_ = 0 - (quoted >> 63);
    may_open_ = (separators | quotes) >> 63;
    return quoted;
  }

 private:
  std::uint64_t inside_ = 0;  // All ones or all zeros.
  std::uint64_t may_open_ = 1;
  std::uint64_t escapes_next_ = 0;
};

bool mark(std::string_view text, const Dialect& dialect, std::uint64_t* __restrict field_ends,
          std::uint64_t* __restrict line_ends) {
  QuoteTracker tracker;
  std::uint64_t after_return = 0;
  for (std::size_t first = 0; first < text.size(); first += 64) {
    const char* bytes = text.data() + first;
    const std::size_t left = text.size() - first;
    const std::uint64_t in_text = left < 64 ? (std::uint64_t{1} << left) - 1 : ~std::uint64_t{0};
    const std::uint64_t delimiters = find_byte(bytes, dialect.delimiter);
    const std::uint64_t returns = find_byte(bytes, '\r');
    const std::uint64_t feeds = find_byte(bytes, '\n');
    std::uint64_t quotes = dialect.quote ? find_byte(bytes, *dialect.quote) & in_text : 0;
    if (dialect.escape) quotes &= ~tracker.escaped_by(find_byte(bytes, *dialect.escape));
    const std::uint64_t bare = ~tracker.quoted_by(quotes, delimiters | returns | feeds) & in_text;
    const std::uint64_t ends = returns | (feeds & ~(returns << 1 | after_return));
    after_return = returns >> 63;
    field_ends[first / 64] = (delimiters | ends) & bare;
    line_ends[first / 64] = ends & bare;
  }
  return tracker.inside();
}

}  // namespace tiercel::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel::csv {

bool mark_separators(std::string_view text, const Dialect& dialect, std::uint64_t* field_ends,
                     std::uint64_t* line_ends) {
  return TIERCEL_SIMD_DISPATCH(mark)(text, dialect, field_ends, line_ends);
}

}  // namespace tiercel::csv
#endif
