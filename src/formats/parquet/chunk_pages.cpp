#include "formats/parquet/chunk_pages.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/compression.h"

namespace tiercel::parquet {
namespace {

// A header does not state its size, and statistics can make it long.
constexpr std::size_t kUsualHeaderBytes = 256;
constexpr std::size_t kMaxHeaderBytes = 16 << 20;

bool holds_rows(const PageHeader& header) { return header.type == PageType::kData || header.type == PageType::kDataV2; }

}  // namespace

Page ChunkPages::find(std::uint64_t row) {
  if (!locations_.empty()) {
    const auto next = std::ranges::upper_bound(locations_, row, {}, &PageLocation::first_row);
    const Page page{next[-1].bytes.offset,
                    {next[-1].first_row, next == locations_.end() ? chunk_.value_count : next->first_row},
                    read_header(next[-1].bytes.offset)};
    require(holds_rows(page.header) && page.header.value_count == page.rows.size(), "a page contradicts its index");
    return page;
  }
  if (row < (walked_.empty() ? next_row_ : walked_.front().rows.first)) {
    walked_.clear();
    next_offset_ = chunk_.pages.offset;
    next_row_ = 0;
  }
  while (next_row_ <= row) walk();
  return *std::ranges::upper_bound(walked_, row, {}, [](const Page& page) { return page.rows.end; });
}

void ChunkPages::forget_before(std::uint64_t row) {
  while (!walked_.empty() && walked_.front().rows.end <= row) walked_.pop_front();
}

const std::optional<Page>& ChunkPages::dictionary_page() {
  const bool starts_with_data = !locations_.empty() && locations_.front().bytes.offset == chunk_.pages.offset;
  if (next_offset_ == chunk_.pages.offset && !starts_with_data) walk();
  return dictionary_page_;
}

// Pages are bounded by the file and the row count, since old writers misstate the size of a chunk.
void ChunkPages::walk() {
  const PageHeader header = read_header(next_offset_);
  if (header.type == PageType::kDictionary) {
    require(next_offset_ == chunk_.pages.offset, "a dictionary is not the first page of its column chunk");
    dictionary_page_ = {next_offset_, {}, header};
  } else if (holds_rows(header) && header.value_count != 0) {
    require(next_row_ + header.value_count <= chunk_.value_count, "the pages hold more rows than the row group");
    walked_.push_back({next_offset_, {next_row_, next_row_ + header.value_count}, header});
    next_row_ += header.value_count;
  }
  next_offset_ += header.header_bytes + header.compressed_bytes;
}

PageHeader ChunkPages::read_header(std::uint64_t offset) {
  for (std::size_t size = kUsualHeaderBytes;; size *= 16) {
    const std::string_view bytes = bytes_.read_some({offset, size});
    try {
      return parse_page_header(bytes);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorruptFile || size >= kMaxHeaderBytes) throw;
      // Fetched bytes may end inside the header, if the footer misstates the chunk's size.
      if (bytes.size() < size)
        return parse_page_header(bytes_.read({offset, std::min(size, bytes_.file_size() - offset)}));
    }
  }
}

std::string_view ChunkPages::read_body(const Page& page) {
  const std::string_view body = read_start_of_body(page, page.header.compressed_bytes);
  require(!page.header.checksum || *page.header.checksum == page_checksum(body), "a page fails its checksum");
  return body;
}

}  // namespace tiercel::parquet
