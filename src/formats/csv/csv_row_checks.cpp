// What is wrong with a row, and how to say so.
#include <algorithm>
#include <vector>

#include "formats/csv/csv_rows.h"
#include "formats/text_encoding.h"
#include "types/text.h"

namespace tiercel::csv {
namespace {

constexpr std::size_t kMaxQuotedLineBytes = 200;

// The start of a line, as text that is safe in a message.
std::string excerpt_of(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n"));
  std::size_t size = std::min(text.size(), kMaxQuotedLineBytes);
  while (size != 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  const std::string_view shown = text.substr(0, size);
  const bool printable = is_valid_utf8(shown) && shown.find('\0') == std::string_view::npos;
  return (printable ? std::string(shown) : format_blob(shown)) + (size < text.size() ? "..." : "");
}

}  // namespace

Error error_at(ErrorCode code, const Stretch& stretch, std::size_t position, std::string_view problem) {
  return Error(code, "CSV file \"{}\", line {}: {}: {}", stretch.file->path(),
               line_number_at(*stretch.file, stretch.offset + position), problem,
               excerpt_of(stretch.text.substr(position)));
}

Error row_too_long(const Stretch& stretch, std::size_t position, std::size_t max_row_bytes) {
  return error_at(ErrorCode::kLimitExceeded, stretch, position,
                  fmt::format("a row is longer than {} bytes", max_row_bytes))
      .hint("look for a quote that is never closed, or raise max_line_size");
}

std::optional<std::size_t> Rows::find_misquoted_field(std::size_t row) const {
  if (!traits_.may_go_on_after_quotes && !traits_.ends_in_quotes) return std::nullopt;
  for (std::size_t column = 0; column < field_count(row); ++column) {
    const std::string_view quoted = quoted_part(raw_field(row, column));
    if (!quoted.empty() && find_closing_quote(quoted, 0, *dialect_) != quoted.size() - 1) return column;
  }
  return std::nullopt;
}

void Rows::enforce(const RowShape& shape) {
  // Even if bad rows are skipped, since this one has swallowed the rest of the file.
  if (traits_.ends_in_quotes) {
    throw error_in(row_count_ - 1, ErrorCode::kCorruptFile, "a quote is never closed")
        .hint("if quotes are ordinary text in this file, give quote = ''");
  }
  traits_.may_be_beyond_ascii = traits_.may_be_beyond_ascii && !is_valid_utf8(stretch_.text);
  const bool only_widths_matter = !traits_.may_be_beyond_ascii && !traits_.may_go_on_after_quotes &&
                                  !shape.skips_empty_rows && stretch_.text.size() <= shape.max_row_bytes;
  std::size_t kept_count = 0;
  for (std::size_t row = 0; row < row_count_; ++row) {
    if (!only_widths_matter || field_count(row) != shape.column_count) {
      if (shape.skips_empty_rows && used_field_count(row) == 0) continue;
      if (const Fault fault = find_fault(row, shape); fault != Fault::kNone) {
        if (shape.skips_bad_rows) continue;
        throw describe(fault, row, shape);
      }
    }
    if (kept_count != row) rows_[kept_count] = rows_[row];
    ++kept_count;
  }
  row_count_ = kept_count;
}

Rows::Fault Rows::find_fault(std::size_t row, const RowShape& shape) const {
  const std::string_view text = text_of(row);
  if (traits_.may_be_beyond_ascii && !is_valid_utf8(text)) return Fault::kEncoding;
  if (text.size() > shape.max_row_bytes) return Fault::kLength;
  if (shape.is_strict && find_misquoted_field(row)) return Fault::kQuoting;
  if (field_count(row) < shape.min_field_count) return Fault::kFieldCount;
  if (!shape.is_strict || field_count(row) <= shape.column_count) return Fault::kNone;
  if (field_count(row) > shape.max_field_count) return Fault::kFieldCount;
  return used_field_count(row) > shape.column_count ? Fault::kFieldCount : Fault::kNone;
}

Error Rows::describe(Fault fault, std::size_t row, const RowShape& shape) const {
  const auto corrupt = [&](std::string_view problem) { return error_in(row, ErrorCode::kCorruptFile, problem); };
  if (fault == Fault::kLength) return row_too_long(stretch_, rows_[row].begin, shape.max_row_bytes);
  if (fault == Fault::kEncoding) {
    std::size_t column = 0;
    while (column + 1 < field_count(row) && is_valid_utf8(raw_field(row, column))) ++column;
    return corrupt(fmt::format("field {} is not encoded in UTF-8", column + 1))
        .hint("give the file's encoding, as in encoding = 'windows-1252'");
  }
  if (fault == Fault::kQuoting) {
    return corrupt(fmt::format("field {} goes on after its closing quote", *find_misquoted_field(row) + 1))
        .hint("correct the row, give the file's quote and escape, or give strict_mode = false");
  }
  const std::size_t count = field_count(row);
  return corrupt(fmt::format("the row has {} field{} instead of {}", count, count == 1 ? "" : "s", shape.column_count))
      .hint(count < shape.column_count
                ? "correct the row, or give null_padding = true, the file's comment, or the lines to skip"
                : "put quotes around a value that has the delimiter in it, or give the file's delim or lines to skip");
}

}  // namespace tiercel::csv
