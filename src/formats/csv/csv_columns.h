// Turns the fields of a block into vectors.
#pragma once

#include "formats/column_cast.h"
#include "formats/csv/csv_layout.h"

namespace tiercel::csv {

// For one column and one thread.
class ColumnParser {
 public:
  // The layout outlives it.
  ColumnParser(const CsvLayout& layout, std::size_t column, MemoryPool& memory);

  // Text cannot fail, so it is read only for the rows that are wanted.
  bool is_text() const { return reading_.type == TypeId::kVarchar; }
  Vector read_text(const Rows& rows, const RowSelection& selection, Arena& arena) const;

  // Throws kConversion if the rows call a guessed reading into doubt, or one of them reads in two ways.
  void check_basis(const Rows& rows) const;
  // All rows of a column that is not text. A field that does not fit throws kConversion, unless its type was declared
  // and there is a mask of `sound` rows to clear its bit in.
  Vector parse(const Rows& rows, std::uint64_t* sound, Arena& arena);

 private:
  struct Block {
    const Rows& rows;
    std::uint64_t* sound;
    Arena& arena;
  };

  template <typename T, typename Plain, typename Any>
  Vector parse_each(const Block& block, Plain plain, Any any) const;
  Vector parse_exact(const Block& block) const;
  Vector parse_moments(const Block& block) const;
  Vector cast_each(const Block& block);
  std::optional<std::string_view> value_of(const Rows& rows, std::size_t row) const;
  void reject(const Block& block, std::size_t row) const;
  Error error_in(const Rows& rows, std::size_t row, std::string_view problem) const;

  const CsvLayout& layout_;
  std::size_t column_;
  const Reading& reading_;
  std::uint64_t null_sizes_ = 0;  // A bit for the size of each text that stands for NULL, modulo 64.

  MemoryPool& memory_;
  std::unique_ptr<ColumnCast> cast_;
};

}  // namespace tiercel::csv
