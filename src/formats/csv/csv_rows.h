// A stretch of CSV text, split into rows and fields. It views the text and an arena, and parses no value.
#pragma once

#include <optional>
#include <string_view>

#include "common/arena.h"
#include "common/error.h"
#include "common/file.h"
#include "formats/csv/csv_kernels.h"
#include "types/mask.h"

namespace tiercel::csv {

// Text that starts a row and has SIMD padding, and where it came from.
struct Stretch {
  const File* file = nullptr;
  std::uint64_t offset = 0;
  std::string_view text;
};

// An error about the line at a position in the stretch.
Error error_at(ErrorCode code, const Stretch& stretch, std::size_t position, std::string_view problem);
Error row_too_long(const Stretch& stretch, std::size_t position, std::size_t max_row_bytes);

// How many bytes at the start of text that goes on are whole rows.
std::size_t whole_row_bytes(std::string_view text, const Dialect& dialect, Arena& arena);

// Without spaces, tabs and no-break spaces at either end.
std::string_view trim_spaces(std::string_view text);

// A blank line is empty or all spaces. In a file of one column it is a row.
enum class BlankLines : std::uint8_t { kSkip, kKeep };

class Rows {
 public:
  struct Row {
    RowIndex begin;
    RowIndex first_field;
    RowIndex field_count;
  };

  Rows() = default;
  // The stretch is whole rows. The dialect outlives this, and the arena also takes fields that have been unescaped.
  Rows(const Stretch& stretch, const Dialect& dialect, BlankLines blank_lines, Arena& arena);

  std::size_t size() const { return row_count_; }
  const Dialect& dialect() const { return *dialect_; }
  std::size_t field_count(std::size_t row) const { return rows_[row].field_count; }
  // Without the empty ones at its end.
  std::size_t used_field_count(std::size_t row) const;
  // Offsets in the file. The second is past the row's line end.
  std::uint64_t begin_offset(std::size_t row) const { return stretch_.offset + rows_[row].begin; }
  std::uint64_t end_offset(std::size_t row) const;
  Stretch stretch_of(std::size_t row) const { return {stretch_.file, begin_offset(row), text_of(row)}; }
  // The first field that goes on after its closing quote, or never closes it.
  std::optional<std::size_t> find_misquoted_field(std::size_t row) const;

  // Throws for the first row that is not UTF-8, is misquoted or does not have the shape, or leaves such rows out.
  void enforce(const RowShape& shape);

  // The fields of one column as they are written, and empty past a row's end. Each is followed by SIMD padding.
  // A loop keeps this in registers.
  struct Column {
    const char* text;
    const Row* rows;
    const RowIndex* field_ends;
    std::size_t index;
    RowIndex delimiter_bytes;

    std::string_view operator[](std::size_t row) const {
      if (index >= rows[row].field_count) [[unlikely]] {
        return {text, text};
      }
      const RowIndex* end = field_ends + rows[row].first_field + index;
      const RowIndex begin = index == 0 ? rows[row].begin : end[-1] + delimiter_bytes;
      return {text + begin, *end - begin};
    }
  };
  Column column(std::size_t index) const { return {stretch_.text.data(), rows_, field_ends_, index, delimiter_bytes_}; }
  std::string_view raw_field(std::size_t row, std::size_t index) const { return column(index)[row]; }

  struct Content {
    std::string_view text;
    bool was_quoted = false;
  };
  // Without its quotes.
  Content field(std::size_t row, std::size_t column) const;
  // The same without spaces around it, even within the quotes.
  std::string_view trimmed_field(std::size_t row, std::size_t column) const {
    return trim_spaces(field(row, column).text);
  }
  // For a column of text. Nothing stands for NULL.
  std::optional<std::string_view> text_value(std::size_t row, std::size_t column) const;
  // For any other column: trimmed, and NULL too if nothing is left.
  std::optional<std::string_view> typed_value(std::size_t row, std::size_t column) const;

  Error error_in(std::size_t row, ErrorCode code, std::string_view problem) const {
    return error_at(code, stretch_, rows_[row].begin, problem);
  }

 private:
  enum class Fault : std::uint8_t { kNone, kEncoding, kLength, kQuoting, kFieldCount };

  void list_rows(const std::uint64_t* field_ends, const std::uint64_t* line_ends, BlankLines blank_lines);
  std::string_view text_of(std::size_t row) const;
  bool is_null_text(std::string_view text) const;
  std::string_view quoted_part(std::string_view raw) const;
  std::string_view unescape(std::string_view inner) const;
  Fault find_fault(std::size_t row, const RowShape& shape) const;
  Error describe(Fault fault, std::size_t row, const RowShape& shape) const;

  Stretch stretch_;
  const Dialect* dialect_ = nullptr;
  Arena* arena_ = nullptr;
  RowIndex delimiter_bytes_ = 0;
  const RowIndex* field_ends_ = nullptr;
  Row* rows_ = nullptr;
  std::size_t row_count_ = 0;
  TextTraits traits_;
};

}  // namespace tiercel::csv
