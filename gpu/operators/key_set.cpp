#include "gpu/operators/key_set.h"

namespace tiercel::gpu {

void KeySet::collect(Run& run, const UInt64* words, std::uint64_t count) {
  if (count == 0) return;
  const auto word_count = static_cast<std::uint64_t>(range_.span() / 32) + 1;
  if (range_.span() >> 32 == 0 && word_count * sizeof(UInt32) <= run.device().available_bytes() / 16) {
    bits_ = run.allocate_zeroed<UInt32>(word_count);
  }
  const DeviceBuffer summary = run.allocate_zeroed<KeySetSummary>(1);
  run.launch("collect_key_set", count, KeySetArguments{words, count, bits_.as<UInt32>(), summary.as<KeySetSummary>()});
  run.stream().download(&summary_, summary.address(), sizeof(summary_));
}

KeySetView KeySet::view(double distinct_count) const {
  constexpr double kMaxPassingShare = 0.75;
  if (summary_.end == 0) return {.min = INT64_MAX, .max = INT64_MIN};
  const bool is_selective = static_cast<double>(summary_.distinct_count) <= kMaxPassingShare * distinct_count;
  return {.bits = is_selective ? bits_.as<UInt32>() : nullptr,
          .base = static_cast<Int64>(range_.min),
          .min = static_cast<Int64>(range_.min + ~summary_.inverted_min),
          .max = static_cast<Int64>(range_.min + summary_.end - 1)};
}

}  // namespace tiercel::gpu
