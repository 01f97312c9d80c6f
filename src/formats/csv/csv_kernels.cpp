#include "formats/csv/csv_kernels.h"

#include <algorithm>

#include "common/simd.h"
#include "types/mask.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/csv_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/byte_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tiercel::csv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using tiercel::HWY_NAMESPACE::find_byte;
using tiercel::HWY_NAMESPACE::running_parity;

HWY_INLINE bool is_beyond_ascii(std::string_view text) {
  std::uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  return bits >= 0x80;
}

// Follows quotes from one word of bytes to the next.
class QuoteTracker {
 public:
  QuoteTracker(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool inside() const { return inside_ != 0; }
  bool went_on_after_quotes() const { return went_on_ != 0; }

  // The bytes that an escape applies to.
  HWY_INLINE std::uint64_t escaped_by(std::uint64_t escapes) {
    return tiercel::HWY_NAMESPACE::escaped_by(escapes, escapes_next_);
  }

  // The bytes between quotes. A quote may open after a separator, or after a closing quote, which makes a doubled one.
  HWY_INLINE std::uint64_t quoted_by(std::uint64_t quotes, std::uint64_t separators, std::size_t first) {
    std::uint64_t quoted = 0;
    for (std::uint64_t may_open = may_open_;;) {
      quoted = running_parity(quotes) ^ inside_;
      const std::uint64_t strays = quotes & quoted & ~((separators | quotes) << 1 | may_open);
      if (HWY_LIKELY(strays == 0)) break;
      const std::uint64_t stray = strays & (0 - strays);
      if (follows_only_spaces(first + std::countr_zero(stray))) {
        may_open |= stray;
      } else {
        quotes ^= stray;
      }
    }
    const std::uint64_t closing = quotes & ~quoted;
    went_on_ |= (closing << 1 | has_closed_) & ~(separators | quotes);
    has_closed_ = closing >> 63;
    inside_ = 0 - (quoted >> 63);
    may_open_ = (separators | quotes) >> 63;
    return quoted;
  }

 private:
  bool follows_only_spaces(std::size_t position) const {
    while (position != 0 && text_[position - 1] == ' ') --position;
    const char before = position == 0 ? '\n' : text_[position - 1];
    return before == delimiter_ || before == '\n' || before == '\r';
  }

  std::string_view text_;
  char delimiter_;
  std::uint64_t inside_ = 0;  // All ones or all zeros.
  std::uint64_t may_open_ = 1;
  std::uint64_t escapes_next_ = 0;
  std::uint64_t has_closed_ = 0;
  std::uint64_t went_on_ = 0;
};

TextTraits mark(std::string_view text, const Dialect& dialect, std::uint64_t* __restrict field_ends,
                std::uint64_t* __restrict line_ends) {
  const char delimiter = dialect.delimiter.empty() ? '\r' : dialect.delimiter.front();
  const std::optional<char> quote = dialect.quote;
  const std::optional<char> escape = dialect.escape;
  QuoteTracker tracker(text, delimiter);
  std::uint64_t after_return = 0;
  for (std::size_t first = 0; first < text.size(); first += 64) {
    const char* bytes = text.data() + first;
    const std::size_t left = text.size() - first;
    const std::uint64_t in_text = left < 64 ? (std::uint64_t{1} << left) - 1 : ~std::uint64_t{0};
    const std::uint64_t delimiters = find_byte(bytes, delimiter);
    const std::uint64_t returns = find_byte(bytes, '\r');
    const std::uint64_t feeds = find_byte(bytes, '\n');
    std::uint64_t quotes = quote ? find_byte(bytes, *quote) & in_text : 0;
    if (escape) quotes &= ~tracker.escaped_by(find_byte(bytes, *escape));
    const std::uint64_t bare = ~tracker.quoted_by(quotes, delimiters | returns | feeds | ~in_text, first) & in_text;
    const std::uint64_t ends = returns | (feeds & ~(returns << 1 | after_return));
    after_return = returns >> 63;
    field_ends[first / 64] = (delimiters | ends) & bare;
    line_ends[first / 64] = ends & bare;
  }
  return {tracker.inside(), tracker.went_on_after_quotes(), is_beyond_ascii(text)};
}

}  // namespace tiercel::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel::csv {
namespace {

// For comments and delimiters of several bytes, where what a byte means depends on more than the quotes before it.
TextTraits mark_bytewise(std::string_view text, const Dialect& dialect, std::uint64_t* field_ends,
                         std::uint64_t* line_ends) {
  std::fill_n(field_ends, mask_words(text.size()), 0);
  std::fill_n(line_ends, mask_words(text.size()), 0);
  const std::string_view delimiter = dialect.delimiter;
  bool may_open = true;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (!delimiter.empty() && byte == delimiter.front() && text.substr(i).starts_with(delimiter)) {
      set_bit(field_ends, i);
      i += delimiter.size() - 1;
      may_open = true;
    } else if (byte == '\n' || byte == '\r' || byte == dialect.comment) {
      set_bit(field_ends, i);
      set_bit(line_ends, i);
      i = after_line_end(text, i) - 1;
      may_open = true;
    } else if (byte == dialect.quote && may_open) {
      i = find_closing_quote(text, i, dialect);
      if (i >= text.size()) return {true, true, true};
      may_open = false;
    } else if (byte != ' ') {
      may_open = false;
    }
  }
  return {false, true, true};
}

}  // namespace

std::size_t find_closing_quote(std::string_view text, std::size_t open, const Dialect& dialect) {
  std::size_t i = open + 1;
  for (; i < text.size(); ++i) {
    if (text[i] == dialect.quote && (i + 1 == text.size() || text[i + 1] != dialect.quote)) break;
    if (text[i] == dialect.quote || text[i] == dialect.escape) ++i;
  }
  return i;
}

TextTraits mark_separators(std::string_view text, const Dialect& dialect, std::uint64_t* field_ends,
                           std::uint64_t* line_ends) {
  if (dialect.delimiter.size() > 1 || dialect.comment) return mark_bytewise(text, dialect, field_ends, line_ends);
  return TIERCEL_SIMD_DISPATCH(mark)(text, dialect, field_ends, line_ends);
}

}  // namespace tiercel::csv
#endif
