#include "formats/json/json_nesting_kernels.h"

#include <bit>

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/json/json_nesting_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/byte_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

json::Nesting follow_nesting(json::Nesting before, std::string_view text) {
  std::int64_t depth = before.depth;
  std::uint64_t inside = before.in_string ? ~std::uint64_t{0} : 0;
  std::uint64_t escapes_next = before.is_escaped ? 1 : 0;
  for (const char* bytes = text.data(); bytes != text.data() + text.size(); bytes += 64) {
    const std::uint64_t quotes = find_byte(bytes, '"') & ~escaped_by(find_byte(bytes, '\\'), escapes_next);
    const std::uint64_t quoted = running_parity(quotes) ^ inside;
    inside = 0 - (quoted >> 63);
    depth += std::popcount((find_byte(bytes, '{') | find_byte(bytes, '[')) & ~quoted);
    depth -= std::popcount((find_byte(bytes, '}') | find_byte(bytes, ']')) & ~quoted);
  }
  return {depth, inside != 0, escapes_next != 0};
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

json::Nesting json::nesting_after(Nesting before, std::string_view text) {
  return TIERCEL_SIMD_DISPATCH(follow_nesting)(before, text);
}

}  // namespace tiercel
#endif
