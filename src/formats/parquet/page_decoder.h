// One data page, decompressed, and a position in it that only goes forward. A page may declare far more rows than
// memory holds, so they are taken a morsel at a time.
#pragma once

#include "formats/parquet/chunk_pages.h"
#include "formats/parquet/integer_decoders.h"
#include "formats/parquet/page_rows.h"
#include "formats/parquet/value_decoders.h"

namespace tiercel::parquet {

class PageDecoder {
 public:
  // The column and the dictionary, which is null if the chunk has none or the page does not use it, outlive this.
  // The body may be only the start of a Snappy page, whose later rows then seem to be damaged.
  PageDecoder(const ColumnType& column, Codec codec, const Page& page, std::string_view body,
              const Dictionary* dictionary, MemoryPool& memory);

  // Those that can still be taken.
  RowRange rows_left() const { return rows_left_; }
  // Unless `most_are_wanted`, numbers are not decoded ahead where that can be avoided.
  PageRows take(RowRange rows, bool most_are_wanted, Arena& arena);

 private:
  PageRows take_next(std::size_t row_count, bool most_are_wanted, Arena& arena);
  Presence read_levels(std::size_t row_count, Arena& arena);

  const ColumnType& column_;
  const Dictionary* dictionary_;
  Encoding encoding_;
  RowRange rows_left_;
  std::shared_ptr<const Buffer> page_;
  Buffer level_bytes_;  // Of a version 2 page.
  RunDecoder levels_;
  ByteCursor value_bytes_;
  std::unique_ptr<ValueDecoder> values_;  // Made at the first value, since a page of NULLs may have no bytes for them.
};

}  // namespace tiercel::parquet
