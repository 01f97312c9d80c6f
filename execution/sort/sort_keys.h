// The keys of a row as one long string of bits, which compares as the row does.
//
// The string is made of segments: for each key a NULL flag if it has NULLs, and then its distance from the least value,
// or its text padded with zeros to the longest and followed by its length. Widths come from measuring the values, so a
// bit that cannot differ is left out. The string is never built whole: a sort takes a word of it at a time, and only
// for the rows that still tie. A word has key bits above and the row's index below, so no two words are equal.
#pragma once

#include <span>

#include "execution/query_context.h"
#include "execution/sort/order_key.h"

namespace tiercel {

class SortKeys {
 public:
  // A place in the string of bits.
  struct Cursor {
    std::size_t segment = 0;
    std::size_t bit = 0;
  };

  // A column is flat, or has codes into a sorted dictionary. Its values outlive this.
  SortKeys(std::span<const Vector> columns, std::span<const SortColumn> keys, std::size_t row_count,
           QueryContext& context);

  unsigned row_bits() const { return row_bits_; }
  RowIndex row_of(std::uint64_t word) const { return static_cast<RowIndex>(word & row_mask_); }
  bool tie(std::uint64_t a, std::uint64_t b) const { return (a ^ b) <= row_mask_; }

  std::size_t segment_count() const { return segments_.size(); }
  bool at_end(Cursor cursor) const { return cursor.segment == segments_.size(); }
  // Where the word after the one at `cursor` starts.
  Cursor next(Cursor cursor) const;

  // Writes the word at `cursor` for each of `rows`.
  void encode(Cursor cursor, const RowIndex* rows, std::size_t count, std::uint64_t* words, Arena& scratch) const;

  // Whether the cursor stands within some text in which the rows of `words` are certain to tie with the row of
  // `reference` to its end, so that they can skip to the next segment. They tie with it before the cursor.
  bool rest_of_text_ties(Cursor cursor, std::uint64_t reference, std::span<const std::uint64_t> words) const;

 private:
  struct Segment {
    enum class Kind : std::uint8_t { kNullFlag, kNumber, kText, kTextLength };
    Kind kind;
    Vector column;  // Flat.
    bool inverted = false;
    std::size_t bit_count = 0;
    Int128 base = 0;  // The least number or length; for text, the number of bits that all strings start with.
  };
  // The part of a segment that goes into one word.
  struct Field {
    const Segment& segment;
    std::size_t first_bit;
    unsigned bit_count;
  };

  void add_key(const Vector& column, const SortColumn& key, std::size_t row_count, QueryContext& context);
  Cursor for_each_field(Cursor cursor, FunctionRef<void(const Field&)> visit) const;
  static void append_field(const Field& field, const Vector& values, std::size_t count, std::uint64_t* words,
                           Arena& scratch);

  unsigned row_bits_;
  std::uint64_t row_mask_;
  std::vector<Segment> segments_;  // None is empty.
};

}  // namespace tiercel
