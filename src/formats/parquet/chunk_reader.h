// Decodes one column chunk, page by page, going forward only. It holds the dictionary, the current page, and the pages
// that the strings of its last vector point into, so its memory does not grow with the row group.
#pragma once

#include <memory>
#include <vector>

#include "formats/file_window.h"
#include "formats/parquet/integer_decoders.h"
#include "formats/parquet/value_decoders.h"

namespace tiercel::parquet {

class ChunkReader {
 public:
  // All the arguments outlive the reader. The readers of one thread may share the window.
  ChunkReader(const ColumnType& column, const ColumnChunk& chunk, FileWindow& window, MemoryPool& memory);

  // The first row that can still be read.
  std::uint64_t next_row() const { return next_row_; }

  // The vector lasts until the next call, and no longer than the arena's contents. Text stays in dictionary form if
  // all of its pages have it. Pages before `first_row` are passed over without being read.
  Vector read(std::uint64_t first_row, std::size_t row_count, Arena& arena);

 private:
  PageHeader read_page_header();
  std::string_view read_page_body(const PageHeader& header);
  void load_dictionary(const PageHeader& header);
  void load_data_page(const PageHeader& header);
  // Loads the page that holds a row, unless it is the current one.
  void find_page_of(std::uint64_t row);
  void skip_to(std::uint64_t row);
  // Both take rows from the current page. The levels, 1 for a value and 0 for NULL, are null if all would be 1.
  const std::int32_t* read_levels(std::size_t row_count, Arena& arena);
  Vector read_values(std::size_t value_count, Arena& arena);

  const ColumnType& column_;
  const ColumnChunk& chunk_;
  FileWindow& window_;
  MemoryPool& memory_;
  std::uint64_t next_page_offset_;
  std::uint64_t next_row_ = 0;
  std::uint64_t page_end_row_ = 0;

  Buffer dictionary_page_;
  Arena dictionary_arena_;
  Dictionary dictionary_;

  Buffer page_;
  Buffer level_bytes_;  // Of a version 2 page.
  std::vector<Buffer> earlier_pages_;
  RunDecoder levels_;
  Encoding encoding_ = Encoding::kPlain;
  std::string_view value_bytes_;
  std::unique_ptr<ValueDecoder> values_;  // Made at the first value, since a page of NULLs may have no bytes for them.
};

}  // namespace tiercel::parquet
