#include "formats/parquet/file_bytes.h"

#include <algorithm>

#include "formats/parquet/byte_cursor.h"

namespace tiercel::parquet {
namespace {

constexpr const char* kOutsideFile = "a page or an index lies outside the file";
// Enough for the next header, or for several tiny pages.
constexpr std::size_t kReadAheadBytes = 4 << 10;

}  // namespace

FetchedRanges::FetchedRanges(const File& file, std::vector<ByteRange> ranges, MemoryPool& memory) {
  std::erase_if(ranges, [&](ByteRange range) { return range.size == 0 || range.offset >= file.size_bytes(); });
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ReadRequest> requests;
  for (auto range = ranges.begin(); range != ranges.end();) {
    const std::uint64_t begin = range->offset;
    std::uint64_t end = begin;
    for (; range != ranges.end() && range->offset <= end; ++range) end = std::max(end, range->end());
    offsets_.push_back(begin);
    const Buffer& buffer = buffers_.emplace_back(memory.allocate(std::min(end, file.size_bytes()) - begin));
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

std::string_view FileBytes::read(ByteRange range) {
  require(range.offset <= file_size() && range.size <= file_size() - range.offset, kOutsideFile);
  const std::string_view fetched = fetched_ == nullptr ? std::string_view() : fetched_->from(range.offset);
  if (range.size <= fetched.size()) return fetched.substr(0, range.size);
  return window_.fetch(range.offset, range.end(), kReadAheadBytes);
}

std::string_view FileBytes::read_some(ByteRange range) {
  require(range.offset < file_size(), kOutsideFile);
  const std::string_view fetched = fetched_ == nullptr ? std::string_view() : fetched_->from(range.offset);
  return fetched.empty() ? read({range.offset, std::min(range.size, file_size() - range.offset)})
                         : fetched.substr(0, range.size);
}

}  // namespace tiercel::parquet
