// A column chunk's page index: where its pages are, and what the writer states of each.
#pragma once

#include "formats/parquet/chunk_pages.h"
#include "formats/parquet/stated_bounds.h"

namespace tiercel::parquet {

// Ascending, and none is empty.
using RowRanges = std::vector<RowRange>;

RowRanges intersect(const RowRanges& a, const RowRanges& b);

// Throws kCorruptFile unless the pages start at row 0 and ascend within the chunk's rows.
std::vector<PageLocation> read_page_locations(const ColumnChunk& chunk, FileBytes& bytes);
// The dictionary, and the pages that hold any of the rows.
void list_page_bytes(const ColumnChunk& chunk, std::span<const PageLocation> pages, const RowRanges& rows,
                     std::vector<FileRange>& ranges);

class PageBounds {
 public:
  // The column outlives this.
  PageBounds(const ColumnType& column, const ColumnChunk& chunk, std::span<const PageLocation> pages, FileBytes& bytes);

  // The rows of the pages that meet `rows` and in which a row may pass.
  RowRanges rows_that_may_pass(const ColumnFilter& filter, RowRange rows) const;
  ZoneBounds zone_of(RowRange rows) const;

 private:
  // Calls visit(page_rows, bounds) for each page that meets the rows.
  template <typename Visit>
  void for_each_page(RowRange rows, Visit visit) const;

  const ColumnType& column_;
  std::vector<char> bytes_;  // The statistics point into it.
  std::vector<std::uint64_t> ends_;
  std::vector<Statistics> statistics_;
};

}  // namespace tiercel::parquet
