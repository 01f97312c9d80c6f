#include "formats/fetched_ranges.h"

#include <algorithm>

namespace tiercel {

FetchedRanges::FetchedRanges(const File& file, std::vector<FileRange> ranges, MemoryPool& memory) {
  std::erase_if(ranges, [&](FileRange range) { return range.size_bytes == 0 || range.offset >= file.size_bytes(); });
  for (FileRange& range : ranges) range.size_bytes = std::min(range.size_bytes, file.size_bytes() - range.offset);
  std::ranges::sort(ranges, {}, &FileRange::offset);
  std::vector<ReadRequest> requests;
  for (auto range = ranges.begin(); range != ranges.end();) {
    const std::uint64_t begin = range->offset;
    std::uint64_t end = begin;
    for (; range != ranges.end() && range->offset <= end; ++range) end = std::max(end, range->end());
    offsets_.push_back(begin);
    const Buffer& buffer = buffers_.emplace_back(memory.allocate(end - begin));
    requests.push_back({begin, {buffer.data(), buffer.size()}});
  }
  if (!requests.empty()) file.read_ranges(requests);
}

std::string_view FetchedRanges::from(std::uint64_t offset) const {
  const auto after = static_cast<std::size_t>(std::ranges::upper_bound(offsets_, offset) - offsets_.begin());
  if (after == 0) return {};
  const std::string_view bytes(buffers_[after - 1].as<char>(), buffers_[after - 1].size());
  return bytes.substr(std::min<std::uint64_t>(offset - offsets_[after - 1], bytes.size()));
}

}  // namespace tiercel
