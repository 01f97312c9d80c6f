#include "formats/csv/csv_rows.h"

#include <algorithm>

namespace tiercel::csv {
namespace {

struct Separators {
  std::uint64_t* field_ends;
  std::uint64_t* line_ends;
  TextTraits traits;
};

// The bitmaps have a clear bit to spare after the text.
Separators find_separators(std::string_view text, const Dialect& dialect, Arena& arena) {
  const std::size_t word_count = mask_words(text.size() + 1);
  auto* field_ends = arena.allocate<std::uint64_t>(word_count);
  auto* line_ends = arena.allocate<std::uint64_t>(word_count);
  field_ends[word_count - 1] = line_ends[word_count - 1] = 0;
  return {field_ends, line_ends, mark_separators(text, dialect, field_ends, line_ends)};
}

}  // namespace

std::size_t whole_row_bytes(std::string_view text, const Dialect& dialect, Arena& arena) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may follow.
  text = text.substr(0, text.find_last_of("\r\n") + 1);
  if (!dialect.quote || text.find(*dialect.quote) == std::string_view::npos) return text.size();
  const std::uint64_t* line_ends = find_separators(text, dialect, arena).line_ends;
  for (std::size_t word = mask_words(text.size()); word-- > 0;) {
    if (line_ends[word] != 0) return after_line_end(text, word * 64 + std::bit_width(line_ends[word]) - 1);
  }
  return 0;
}

std::string_view trim_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (;;) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      return text;
    }
  }
}

Rows::Rows(const Stretch& stretch, const Dialect& dialect, BlankLines blank_lines, Arena& arena)
    : stretch_(stretch),
      dialect_(&dialect),
      arena_(&arena),
      delimiter_bytes_(static_cast<RowIndex>(dialect.delimiter.size())) {
  const std::string_view text = stretch.text;
  if (text.empty()) return;
  const Separators separators = find_separators(text, dialect, arena);
  traits_ = separators.traits;
  // The last row may lack a line end.
  set_bit(separators.field_ends, text.size());
  set_bit(separators.line_ends, text.size());
  const std::size_t bit_count = text.size() + 1;
  auto* field_ends = arena.allocate<RowIndex>(count_set_bits(separators.field_ends, bit_count));
  mask_to_rows(separators.field_ends, bit_count, 0, field_ends);
  field_ends_ = field_ends;
  list_rows(separators.field_ends, separators.line_ends, blank_lines);
}

void Rows::list_rows(const std::uint64_t* field_ends, const std::uint64_t* line_ends, BlankLines blank_lines) {
  const std::string_view text = stretch_.text;
  const std::size_t line_count = count_set_bits(line_ends, text.size() + 1);
  auto* positions = arena_->allocate<RowIndex>(line_count);
  mask_to_rows(line_ends, text.size() + 1, 0, positions);
  const std::size_t total_field_count = count_set_bits(field_ends, text.size() + 1);
  rows_ = arena_->allocate<Row>(line_count);

  Row row{.field_count = 1};
  for (std::size_t line = 0; line < line_count && row.begin < text.size(); ++line) {
    const RowIndex line_end = positions[line];
    // Nearly every row is as wide as the one before it.
    const std::size_t likely_last = std::size_t{row.first_field} + row.field_count - 1;
    if (likely_last >= total_field_count || field_ends_[likely_last] != line_end) {
      row.field_count = 1;
      while (field_ends_[row.first_field + row.field_count - 1] != line_end) ++row.field_count;
    }
    const bool is_blank = row.field_count == 1 && text.find_first_not_of(" \t", row.begin) >= line_end;
    const bool is_comment = is_blank && line_end < text.size() && text[line_end] == dialect_->comment;
    if (!is_blank || (blank_lines == BlankLines::kKeep && !is_comment)) rows_[row_count_++] = row;
    row.begin = static_cast<RowIndex>(after_line_end(text, line_end));
    row.first_field += row.field_count;
  }
}

std::string_view Rows::text_of(std::size_t row) const {
  const Row& bounds = rows_[row];
  return stretch_.text.substr(bounds.begin, field_ends_[bounds.first_field + bounds.field_count - 1] - bounds.begin);
}

std::uint64_t Rows::end_offset(std::size_t row) const {
  return stretch_.offset + after_line_end(stretch_.text, rows_[row].begin + text_of(row).size());
}

std::size_t Rows::used_field_count(std::size_t row) const {
  std::size_t count = field_count(row);
  while (count != 0 && trimmed_field(row, count - 1).empty()) --count;
  return count;
}

// From the opening quote to the last byte that is no space, or empty if the field is not quoted.
std::string_view Rows::quoted_part(std::string_view raw) const {
  while (raw.starts_with(' ')) raw.remove_prefix(1);
  if (raw.empty() || raw.front() != dialect_->quote) return {};
  while (raw.ends_with(' ')) raw.remove_suffix(1);
  return raw;
}

Rows::Content Rows::field(std::size_t row, std::size_t column) const {
  const std::string_view raw = raw_field(row, column);
  const std::string_view quoted = quoted_part(raw);
  if (quoted.size() < 2 || quoted.back() != quoted.front()) return {dialect_->trims_spaces ? trim_spaces(raw) : raw};
  return {unescape(quoted.substr(1, quoted.size() - 2)), true};
}

std::string_view Rows::unescape(std::string_view inner) const {
  const char quote = *dialect_->quote;
  const char escape = dialect_->escape.value_or(quote);
  if (inner.find(quote) == inner.npos && (escape == quote || inner.find(escape) == inner.npos)) return inner;
  char* text = arena_->allocate_text(inner.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    // An escape before an ordinary character is itself ordinary.
    const bool may_escape = (inner[i] == quote || inner[i] == escape) && i + 1 < inner.size();
    if (may_escape && (inner[i + 1] == quote || inner[i + 1] == inner[i])) ++i;
    text[size++] = inner[i];
  }
  return {text, size};
}

bool Rows::is_null_text(std::string_view text) const {
  return std::ranges::find(dialect_->null_texts, text) != dialect_->null_texts.end();
}

std::optional<std::string_view> Rows::text_value(std::size_t row, std::size_t column) const {
  const auto [text, was_quoted] = field(row, column);
  const bool may_be_null = !was_quoted || dialect_->quoted_nulls == QuotedNulls::kEverywhere;
  if ((may_be_null && is_null_text(text)) || column >= field_count(row)) return std::nullopt;
  return text;
}

std::optional<std::string_view> Rows::typed_value(std::size_t row, std::size_t column) const {
  const auto [text, was_quoted] = field(row, column);
  const std::string_view trimmed = trim_spaces(text);
  if (was_quoted && dialect_->quoted_nulls == QuotedNulls::kNowhere) return trimmed;
  if (trimmed.empty() || is_null_text(trimmed) || is_null_text(text)) return std::nullopt;
  return trimmed;
}

}  // namespace tiercel::csv
