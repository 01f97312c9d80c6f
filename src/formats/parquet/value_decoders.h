// The encodings that can only be read in order; plain_values.h has the other. A page holds only the values that are
// not NULL.
#pragma once

#include <memory>

#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  // The next `count` values, at least one: SQL values, or dictionary codes. Long strings may point into the page.
  // Throws kCorruptFile if the page has fewer.
  virtual Vector read(std::size_t count, Arena& arena) = 0;
};

inline bool uses_dictionary(Encoding encoding) {
  return encoding == Encoding::kPlainDictionary || encoding == Encoding::kRleDictionary;
}

// `bytes` has SIMD padding. It, the column and the dictionary, if the encoding uses one, outlive the decoder.
std::unique_ptr<ValueDecoder> make_value_decoder(const ColumnType& column, Encoding encoding, std::string_view bytes,
                                                 const Dictionary* dictionary);

}  // namespace tiercel::parquet
