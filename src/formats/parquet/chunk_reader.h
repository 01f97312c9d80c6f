// Reads one column chunk, a morsel at a time. A page is read and decompressed only when a row of it is first wanted,
// and is kept until the next morsel, so memory does not grow with the row group.
#pragma once

#include <map>

#include "formats/parquet/page_decoder.h"

namespace tiercel::parquet {

class ChunkReader {
 public:
  // The column, the chunk and the bytes outlive the reader. `locations` is as for ChunkPages.
  ChunkReader(const ColumnType& column, const ColumnChunk& chunk, std::vector<PageLocation> locations, FileBytes& bytes,
              MemoryPool& memory);

  // Moves to a morsel. Vectors from the one before become invalid.
  void move_to(RowRange rows);

  // As MorselReader's. Text stays in dictionary form if all of the selection's pages have it.
  Vector read(const RowSelection& selection, Arena& arena);
  void filter(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena);
  // Whether a small dictionary proves that no row of the morsel passes.
  bool dictionary_rules_out(const ColumnFilter& filter);

  // Of the pages that were decompressed since the last call, as they are stored.
  std::uint64_t take_bytes_read() { return std::exchange(bytes_read_, 0); }

 private:
  // The part of a page that lies in the morsel.
  struct Part {
    Page page;
    std::size_t first;  // In the morsel.
    std::size_t count;
    std::optional<PageRows> rows;
    std::optional<PageRows> first_rows;  // Only some, for a selection that needed no more.
  };

  Part& part_at(std::size_t row);
  const PageRows& load(Part& part, bool most_are_wanted);
  // Rows up to the selection's last, if that saves much of the work. It is tried once for each part.
  const PageRows* load_start(Part& part, const RowSelection& selection);
  std::string_view read_body(const Page& page);
  const Dictionary* dictionary();
  Vector read_part(Part& part, const RowSelection& selection, Arena& arena);
  Vector read_across_parts(const RowSelection& selection, Arena& arena);
  // The filter on codes that stands for one on values, unless testing the rows is less work than testing the entries.
  std::optional<ColumnFilter> on_codes(const ColumnFilter& filter, std::size_t row_count, Arena& arena);

  const ColumnType& column_;
  Codec codec_;
  ChunkPages pages_;
  MemoryPool& memory_;
  std::uint64_t bytes_read_ = 0;

  Buffer dictionary_bytes_;
  Arena dictionary_arena_;
  Dictionary dictionary_;
  bool entries_are_in_range_ = true;

  RowRange morsel_;
  Arena morsel_arena_;
  std::map<std::size_t, Part> parts_;   // By their ends.
  std::optional<PageDecoder> decoder_;  // Of a page that goes on past the morsel.
};

}  // namespace tiercel::parquet
