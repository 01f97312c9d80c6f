#include "storage/file/free_space.h"

#include <algorithm>

namespace tiercel::dbfile {
namespace {

constexpr std::uint64_t kGrainBytes = 64;
constexpr std::uint64_t kLargeExtentBytes = 16 * kBlockBytes;

}  // namespace

FileRange footprint(FileRange extent) {
  return {extent.offset, round_up(std::max<std::uint64_t>(extent.size_bytes, 1), kGrainBytes)};
}

FreeSpace::FreeSpace(std::vector<FileRange> used) {
  std::ranges::sort(used, {}, &FileRange::offset);
  for (const FileRange& range : used) {
    if (range.offset > end_) gaps_.push_back({end_, range.offset - end_});
    end_ = std::max(end_, footprint(range).end());
  }
}

std::uint64_t FreeSpace::take(std::uint64_t size_bytes) {
  const std::uint64_t alignment = size_bytes >= kLargeExtentBytes ? kBlockBytes : kGrainBytes;
  const std::uint64_t taken_bytes = footprint({0, size_bytes}).size_bytes;
  std::size_t& first = first_gap_[std::bit_width(taken_bytes) - 1];
  while (first < gaps_.size() && gaps_[first].size_bytes < std::bit_floor(taken_bytes)) ++first;
  for (FileRange& gap : std::span(gaps_).subspan(first)) {
    const FileRange taken{round_up(gap.offset, alignment), taken_bytes};
    if (taken.end() > gap.end()) continue;
    gap = {taken.end(), gap.end() - taken.end()};
    return taken.offset;
  }
  const std::uint64_t offset = round_up(end_, alignment);
  if (offset > end_) gaps_.push_back({end_, offset - end_});
  end_ = offset + taken_bytes;
  return offset;
}

}  // namespace tiercel::dbfile
