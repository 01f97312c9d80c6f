#include "storage/file/free_space.h"

#include <algorithm>
#include <utility>

namespace tiercel::dbfile {
namespace {

constexpr std::uint64_t kGrainBytes = 64;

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
  const std::uint64_t taken_bytes = footprint({0, size_bytes}).size_bytes;
  std::size_t& first = first_gap_[std::bit_width(taken_bytes) - 1];
  while (first < gaps_.size() && gaps_[first].size_bytes < std::bit_floor(taken_bytes)) ++first;
  for (FileRange& gap : std::span(gaps_).subspan(first)) {
    if (gap.size_bytes < taken_bytes) continue;
    return std::exchange(gap, {gap.offset + taken_bytes, gap.size_bytes - taken_bytes}).offset;
  }
  return std::exchange(end_, end_ + taken_bytes);
}

std::uint64_t FreeSpace::gap_bytes_before(std::uint64_t offset) const {
  std::uint64_t bytes = 0;
  for (const FileRange& gap : gaps_) bytes += gap.offset < offset ? gap.size_bytes : 0;
  return bytes;
}

}  // namespace tiercel::dbfile
