#include "formats/prefetched_file.h"

#include <algorithm>

namespace tiercel {

void PrefetchedFile::prefetch(std::span<const FileRange> ranges) {
  fetched_.clear();
  std::map<std::uint64_t, Buffer> fetched;
  std::vector<ReadRequest> requests;
  for (const FileRange& range : ranges) {
    if (range.size_bytes == 0 || range.offset >= size_bytes() || fetched.contains(range.offset)) continue;
    const Buffer& buffer = fetched[range.offset] =
        memory_.allocate(std::min(range.size_bytes, size_bytes() - range.offset));
    requests.push_back({range.offset, {buffer.data(), buffer.size()}});
  }
  file_.read_ranges(requests);
  fetched_ = std::move(fetched);
}

void PrefetchedFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  auto found = fetched_.upper_bound(offset);
  if (found == fetched_.begin()) return file_.read(offset, bytes);
  const auto& [start, buffer] = *--found;
  if (offset - start + bytes.size() > buffer.size()) return file_.read(offset, bytes);
  std::copy_n(buffer.data() + (offset - start), bytes.size(), bytes.data());
}

}  // namespace tiercel
