#include "types/lookup_kernels.h"

#include <algorithm>

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/lookup_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<std::int32_t>;
constexpr std::size_t kLanes = hn::MaxLanes(Tag());
constexpr std::size_t kMaxEntries = 4 * kLanes;

template <typename Code>
HWY_INLINE hn::Vec<Tag> load_codes(const Code* codes) {
  const auto loaded = hn::LoadU(hn::Rebind<Code, Tag>(), codes);
  if constexpr (sizeof(Code) == 4) {
    return loaded;
  } else {
    return hn::PromoteTo(Tag(), loaded);
  }
}

template <typename T, typename Code>
void decode_codes(const T* entries, std::size_t entry_count, const Code* codes, std::size_t count, T* out) {
  const Tag d;
  const hn::Rebind<T, Tag> narrow;
  HWY_ALIGN std::int32_t table[kMaxEntries] = {};
  std::copy_n(entries, entry_count, table);
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto indexes = load_codes(codes + i);
    const auto lanes = hn::IndicesFromVec(d, hn::And(indexes, hn::Set(d, kLanes - 1)));
    auto values = hn::TableLookupLanes(hn::Load(d, table), lanes);
    for (std::size_t first = kLanes; first < entry_count; first += kLanes) {
      values = hn::IfThenElse(hn::Lt(indexes, hn::Set(d, static_cast<std::int32_t>(first))), values,
                              hn::TableLookupLanes(hn::Load(d, table + first), lanes));
    }
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(values, d, out + i);
    } else {
      hn::StoreU(hn::DemoteTo(narrow, values), narrow, out + i);
    }
  }
  for (; i < count; ++i) out[i] = entries[codes[i]];
}

template <typename T>
bool decode_entries(const T* entries, std::size_t entry_count, Vector codes, std::size_t count, void* out) {
  if (entry_count > kMaxEntries || codes.lane == Lane::kInt16) return false;
  if (codes.lane == Lane::kInt8) {
    decode_codes(entries, entry_count, codes.values<std::int8_t>(), count, static_cast<T*>(out));
  } else {
    decode_codes(entries, entry_count, codes.values<std::int32_t>(), count, static_cast<T*>(out));
  }
  return true;
}

bool decode_few(Vector entries, std::size_t entry_count, Vector codes, std::size_t count, void* out) {
  if (entries.lane == Lane::kInt8) return decode_entries(entries.values<std::int8_t>(), entry_count, codes, count, out);
  if (entries.lane == Lane::kInt16)
    return decode_entries(entries.values<std::int16_t>(), entry_count, codes, count, out);
  return entries.lane == Lane::kInt32 && decode_entries(entries.values<std::int32_t>(), entry_count, codes, count, out);
}
#else
bool decode_few(Vector /*entries*/, std::size_t /*entry_count*/, Vector /*codes*/, std::size_t /*count*/,
                void* /*out*/) {
  return false;
}
#endif

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

bool try_decode_few(Vector entries, std::size_t entry_count, Vector codes, std::size_t count, void* destination) {
  return TIERCEL_SIMD_DISPATCH(decode_few)(entries, entry_count, codes, count, destination);
}

}  // namespace tiercel
#endif
