// One column of a batch as the text that goes between delimiters.
#pragma once

#include <limits>

#include "formats/column_cast.h"
#include "formats/csv/csv_options.h"

namespace tiercel::csv {

// Its bytes have SIMD padding.
using Cell = std::string_view;

// When text needs quotes, and how it gets them. Threads share it.
class Quoting {
 public:
  // The options outlive it.
  Quoting(const WriteOptions& options, std::size_t column_count);

  // The text has SIMD padding. Throws if it needs quotes and the dialect has none.
  Cell apply(std::string_view text, bool always, Arena& arena) const;
  // The same for what a user may have typed, which a spreadsheet may take for a formula.
  Cell apply_to_text(std::string_view text, bool always, Arena& arena) const;
  // Whether a number, date or time as a cast spells it could need quotes.
  bool may_affect_values() const { return may_affect_values_; }
  bool has_quote() const { return options_.dialect.quote.has_value(); }
  Cell null_cell() const { return {null_text_.data(), null_text_.size() - kSimdPadding}; }

 private:
  using Bytes = char __attribute__((vector_size(16)));
  static constexpr std::size_t kSpecialCount = 8;

  bool has_special_byte(std::string_view text) const;
  Cell quote(std::string_view text, Arena& arena) const;

  const WriteOptions& options_;
  std::size_t column_count_;
  std::string null_text_;          // And its padding.
  Bytes specials_[kSpecialCount];  // Each is one byte, repeated.
  bool may_affect_values_ = false;
};

// For one column and one thread.
class CellWriter {
 public:
  // The references outlive it.
  CellWriter(Type type, bool is_always_quoted, const WriteOptions& options, const Quoting& quoting, MemoryPool& memory);

  // At most kBatchRows rows. The cells last until the arena is reset or the next call.
  const Cell* write(const Vector& column, std::size_t row_count, Arena& arena);

 private:
  static constexpr std::size_t kKnownDateCount = 4096;
  struct KnownDate {
    std::int32_t days = std::numeric_limits<std::int32_t>::min();  // No date has it.
    char text[10];
  };

  const Cell* write_dictionary(const Vector& column, std::size_t row_count, Arena& arena);
  Cell* write_flat(const Vector& column, std::size_t row_count, Arena& arena);
  void write_texts(const Vector& column, std::span<Cell> cells, Arena& arena) const;
  void write_values(const Vector& column, std::span<Cell> cells, Arena& arena);
  char* write_known_date(std::int64_t days, char* out);

  Type type_;
  bool is_always_quoted_;
  const Quoting& quoting_;
  const TimeFormat* format_ = nullptr;
  std::unique_ptr<ColumnCast> cast_;  // To text, for the rarer types.
  std::vector<KnownDate> known_dates_;
  // The cells of the entries of the last dictionary.
  std::uint64_t dictionary_id_ = 0;
  Arena dictionary_arena_;
  const Cell* dictionary_cells_ = nullptr;
};

}  // namespace tiercel::csv
