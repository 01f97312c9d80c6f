// Finds the pages of one column chunk: by its offset index if that is at hand, and else from header to header.
#pragma once

#include <deque>

#include "formats/parquet/file_bytes.h"

namespace tiercel::parquet {

// Rows [first, end) of a row group.
struct RowRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - first; }
};

struct Page {
  std::uint64_t offset = 0;
  RowRange rows;
  PageHeader header;
};

class ChunkPages {
 public:
  // The chunk and the bytes outlive this. `locations` is a checked offset index, or empty.
  ChunkPages(const ColumnChunk& chunk, std::vector<PageLocation> locations, FileBytes& bytes)
      : chunk_(chunk), locations_(std::move(locations)), bytes_(bytes), next_offset_(chunk.pages.offset) {}

  // The data page that holds a row. Rows before the last call of forget_before() are slow to find.
  Page find(std::uint64_t row);
  void forget_before(std::uint64_t row);
  const std::optional<Page>& dictionary_page();
  // As it is stored, and checked against its checksum. It lasts until the next read of the file.
  std::string_view read_body(const Page& page);
  std::string_view read_start_of_body(const Page& page, std::size_t size) {
    return bytes_.read({page.offset + page.header.header_bytes, size});
  }

 private:
  PageHeader read_header(std::uint64_t offset);
  void walk();

  const ColumnChunk& chunk_;
  std::vector<PageLocation> locations_;
  FileBytes& bytes_;
  std::optional<Page> dictionary_page_;
  std::deque<Page> walked_;  // Data pages that have rows, without a gap.
  std::uint64_t next_offset_;
  std::uint64_t next_row_ = 0;
};

}  // namespace tiercel::parquet
