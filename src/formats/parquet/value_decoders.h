// The encodings of a page's values. A page holds only the values that are not NULL.
#pragma once

#include <memory>

#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  // The next `count` values: flat in the physical lane, or dictionary codes. Text is checked to be UTF-8, and long
  // strings may point into the page. Throws kCorruptFile if the page has fewer.
  virtual Vector read(std::size_t count, Arena& arena) = 0;
};

// `bytes` has SIMD padding. It, the column and the dictionary, which is null if the chunk has none, outlive the
// decoder.
std::unique_ptr<ValueDecoder> make_value_decoder(const ColumnType& column, Encoding encoding, std::string_view bytes,
                                                 const Dictionary* dictionary);

}  // namespace tiercel::parquet
