// A stretch of CSV text, split into rows and fields. It views the text and an arena, and parses no value.
#pragma once

#include <optional>
#include <string_view>

#include "common/arena.h"
#include "common/error.h"
#include "common/file.h"
#include "formats/csv/csv_options.h"
#include "types/mask.h"

namespace tiercel::csv {

// Text that starts a row and has SIMD padding, and where it came from.
struct Stretch {
  const File* file = nullptr;
  std::uint64_t offset = 0;
  std::string_view text;
};

// An error about the line at a position in the stretch. It reads the file up to there, to count the lines.
Error error_at(ErrorCode code, const Stretch& stretch, std::size_t position, std::string_view problem);

// How many bytes at the start of the stretch are whole rows. At the end of the file, all are.
std::size_t whole_row_bytes(const Stretch& stretch, const Dialect& dialect, Arena& arena);

// A blank line is empty or all spaces. In a file of one column it is a row.
enum class BlankLines : std::uint8_t { kSkip, kKeep };

class Rows {
 public:
  Rows() = default;
  // The stretch is whole rows. The dialect outlives this.
  Rows(const Stretch& stretch, const Dialect& dialect, BlankLines blank_lines, Arena& arena);

  std::size_t size() const { return row_count_; }
  std::size_t field_count(std::size_t row) const { return rows_[row].field_count; }
  // The offset in the file past the row's line end.
  std::uint64_t end_offset(std::size_t row) const;

  // Throws kCorruptFile unless the text is UTF-8, its quotes are closed, and each row has that many fields.
  void check(std::size_t column_count) const;

  std::string_view raw_field(std::size_t row, std::size_t column) const {
    const RowIndex* end = field_ends_ + rows_[row].first_field + column;
    const RowIndex begin = column == 0 ? rows_[row].begin : end[-1] + 1;
    return {stretch_.text.data() + begin, *end - begin};
  }

  // A field without its quotes, followed by SIMD padding.
  std::string_view field(std::size_t row, std::size_t column, Arena& arena) const {
    const std::string_view raw = raw_field(row, column);
    return !raw.empty() && raw.front() == quote_ ? unquote(raw, row, arena) : raw;
  }

  // The same, or nothing if the field stands for NULL.
  std::optional<std::string_view> value(std::size_t row, std::size_t column, Arena& arena) const {
    const std::string_view text = field(row, column, arena);
    return text == dialect_->null_text ? std::nullopt : std::optional(text);
  }

  Error error_in(std::size_t row, ErrorCode code, std::string_view problem) const {
    return error_at(code, stretch_, rows_[row].begin, problem);
  }

 private:
  struct Row {
    RowIndex begin;
    RowIndex first_field;
    RowIndex field_count;
  };

  std::string_view unquote(std::string_view raw, std::size_t row, Arena& arena) const;
  std::string_view text_of(std::size_t row) const;

  Stretch stretch_;
  const Dialect* dialect_ = nullptr;
  int quote_ = 0;  // No character, if the dialect has no quote.
  const RowIndex* field_ends_ = nullptr;
  const Row* rows_ = nullptr;
  std::size_t row_count_ = 0;
  bool ends_in_quotes_ = false;
};

}  // namespace tiercel::csv
