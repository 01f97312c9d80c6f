// Values in the PLAIN encoding, booleans apart. Any of them can be had without decoding the others.
#pragma once

#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/column_type.h"
#include "types/text_pattern.h"

namespace tiercel::parquet {

class PlainValues {
 public:
  // Takes `count` values from the cursor, whose bytes have SIMD padding. They, the column and the arena's contents
  // outlive this, and long strings in results point into the bytes.
  PlainValues(const ColumnType& column, ByteCursor& cursor, std::size_t count, Arena& arena);

  // Both give at least one SQL value. Indexes never descend.
  Vector slice(std::size_t first, std::size_t count, Arena& arena) const;
  Vector pick(const RowIndex* indexes, std::size_t count, Arena& arena) const;

  // A bit for each string, set if it matches a pattern that has a middle part.
  std::uint64_t* search(const TextPattern& pattern, Arena& arena) const;

 private:
  StringRef string_at(std::size_t index) const;
  // Of strings that were taken from among values [first, end).
  Vector from_strings(const StringRef* strings, std::size_t count, std::size_t first, std::size_t end,
                      Arena& arena) const;

  const ColumnType* column_;
  const char* bytes_;
  std::size_t count_;
  const std::int32_t* offsets_ = nullptr;  // Of each byte array's size, and of their end.
};

}  // namespace tiercel::parquet
