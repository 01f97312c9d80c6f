#include "remote/range_plan.h"

#include <algorithm>
#include <numeric>

namespace tiercel {
namespace {

constexpr std::uint64_t kSmallGapBytes = std::uint64_t{16} << 10;
constexpr std::uint64_t kMaxWastedBytes = std::uint64_t{4} << 20;
constexpr std::size_t kFewRequests = 2;
constexpr std::uint64_t kPartBytes = std::uint64_t{16} << 20;

void extend(FileRange& range, const FileRange& later) {
  range.size_bytes = std::max(range.end(), later.end()) - range.offset;
}

std::vector<FileRange> bridge_small_gaps(std::span<const FileRange> wanted) {
  std::vector<FileRange> ranges;
  for (const FileRange& range : wanted) {
    if (!ranges.empty() && range.offset <= ranges.back().end() + kSmallGapBytes) {
      extend(ranges.back(), range);
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

std::vector<FileRange> bridge_until_few(const std::vector<FileRange>& ranges) {
  if (ranges.size() <= kFewRequests) return ranges;
  const auto gap_before = [&](std::size_t i) { return ranges[i].offset - ranges[i - 1].end(); };
  std::vector<std::size_t> by_gap(ranges.size() - 1);
  std::iota(by_gap.begin(), by_gap.end(), 1);
  std::ranges::sort(by_gap, {}, gap_before);
  std::vector<bool> is_bridged(ranges.size());
  std::uint64_t wasted_bytes = 0;
  for (const std::size_t i : std::span(by_gap).first(ranges.size() - kFewRequests)) {
    wasted_bytes += gap_before(i);
    is_bridged[i] = wasted_bytes <= kMaxWastedBytes;
  }
  std::vector<FileRange> fewer;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (is_bridged[i]) {
      extend(fewer.back(), ranges[i]);
    } else {
      fewer.push_back(ranges[i]);
    }
  }
  return fewer;
}

}  // namespace

std::vector<FileRange> plan_requests(std::span<const FileRange> wanted) {
  std::vector<FileRange> requests;
  for (FileRange rest : bridge_until_few(bridge_small_gaps(wanted))) {
    for (; rest.size_bytes >= 2 * kPartBytes; rest = {rest.offset + kPartBytes, rest.size_bytes - kPartBytes}) {
      requests.push_back({rest.offset, kPartBytes});
    }
    requests.push_back(rest);
  }
  return requests;
}

}  // namespace tiercel
