#include "formats/csv/csv_dialect_search.h"

#include <algorithm>

#include "formats/csv/csv_evidence.h"
#include "formats/csv/csv_titles.h"

namespace tiercel::csv {
namespace {

// The earlier members weigh more.
struct Score {
  bool splits_first_row = false;
  double sound_share = 0;
  bool needs_no_titles = false;
  double value_share = 0;  // It tells 1,5;2,5 from 1;5,2;5.
  std::size_t field_count = 0;

  auto operator<=>(const Score&) const = default;
};

class DialectSearch {
 public:
  DialectSearch(const Stretch& start, OpenParts open, Arena& arena) : start_(start), open_(open), arena_(arena) {}

  Dialect run(Dialect given) {
    if (!open_.delimiter) return choose_quoting(given);
    std::optional<std::pair<Score, Dialect>> best;
    for (const char delimiter : {'\t', ';', '|', ','}) {  // A tie goes to one that is rarer in text.
      if (!occurs(delimiter) || delimiter == given.quote || delimiter == given.escape || delimiter == given.comment)
        continue;
      given.delimiter = {delimiter};
      const Dialect dialect = choose_quoting(given);
      const Score score = rate(dialect);
      if ((score.splits_first_row || hides_table(dialect)) && (!best || score > best->first)) best = {score, dialect};
    }
    given.delimiter.clear();
    return best ? best->second : choose_quoting(given);
  }

 private:
  bool occurs(char byte) const { return start_.text.find(byte) != std::string_view::npos; }

  // The rows last until the next call.
  Rows split(const Dialect& dialect) {
    arena_.reset();
    Stretch whole = start_;
    if (start_.offset + start_.text.size() != start_.file->size_bytes()) {
      if (const std::size_t size = whole_row_bytes(start_.text, dialect, arena_))
        whole.text = whole.text.substr(0, size);
    }
    return {whole, dialect, BlankLines::kSkip, arena_};
  }

  Score rate(const Dialect& dialect) {
    const Rows rows = split(dialect);
    if (rows.size() == 0) return {};
    const std::size_t first = open_.titles ? count_title_rows(rows) : 0;
    const TableWidth width = measure_width(rows);
    Score score{.needs_no_titles = first == 0, .field_count = rows.field_count(first)};
    score.splits_first_row = score.field_count > 1;
    for (std::size_t row = first; row < rows.size(); ++row) {
      const bool fits = rows.field_count(row) == score.field_count ||
                        (score.splits_first_row && width.admits(rows, first) && width.admits(rows, row));
      if (fits && !rows.find_misquoted_field(row)) ++score.sound_share;
    }
    score.sound_share /= static_cast<double>(rows.size() - first);
    const std::size_t last = rows.size() - 1;
    for (std::size_t i = 0; i < rows.field_count(last); ++i)
      score.value_share += looks_like_value(rows.trimmed_field(last, i));
    score.value_share /= static_cast<double>(rows.field_count(last));
    return score;
  }

  // Most rows below an unsplit one are split alike, and are neither prose nor values such as 1,5. Read as one column,
  // such a file would be misread in silence, so it keeps its delimiter and fails on the first row that does not fit.
  bool hides_table(const Dialect& dialect) {
    const Rows rows = split(dialect);
    const TableWidth width = measure_width(rows);
    std::size_t split_count = 0;
    for (std::size_t row = 0; row < rows.size() && width.field_count > 1; ++row) {
      const bool is_split = open_.widths ? rows.field_count(row) > 1 : rows.field_count(row) == width.field_count;
      if (!is_split || spacing_of(rows, row) == Spacing::kSpaced) continue;
      const std::string_view text = trim_spaces(rows.stretch_of(row).text);
      if (!WrittenNumber(text, {'.', ','}).is_valid() && !WrittenNumber(text, {',', '.'}).is_valid()) ++split_count;
    }
    return split_count >= 2 && 2 * split_count > rows.size();
  }

  // Another quoting than the usual one must make more rows sound, or be in plain view.
  Dialect choose_quoting(Dialect best) {
    const auto try_instead = [&](std::optional<char> quote, std::optional<char> escape, bool wins_tie) {
      Dialect other = best;
      other.quote = quote;
      other.escape = escape;
      const auto is_taken = [&](char byte) { return byte == quote || byte == escape; };
      if (std::ranges::any_of(best.delimiter, is_taken) || (best.comment && is_taken(*best.comment))) return;
      const double gain = rate(other).sound_share - rate(best).sound_share;
      if (gain > 0 || (gain == 0 && wins_tie)) best = other;
    };
    if (open_.quote && occurs('\'') && !quotes_a_field(best))
      try_instead('\'', best.escape, quotes_first_row(best, '\''));
    if (open_.escape && best.quote && occurs('\\') && occurs(*best.quote)) try_instead(best.quote, '\\', false);
    // Much tab-separated text has no quoting at all.
    if (open_.quote && best.delimiter == "\t" && occurs('"') && !quotes_a_field(best)) try_instead({}, {}, false);
    return best;
  }

  bool quotes_a_field(const Dialect& dialect) {
    const Rows rows = split(dialect);
    for (std::size_t row = 0; row < rows.size() && dialect.quote && occurs(*dialect.quote); ++row) {
      const bool is_sound = !rows.find_misquoted_field(row);
      for (std::size_t column = 0; is_sound && column < rows.field_count(row); ++column) {
        if (rows.field(row, column).was_quoted) return true;
      }
    }
    return false;
  }

  bool quotes_first_row(Dialect dialect, char quote) {
    dialect.quote = quote;
    const Rows rows = split(dialect);
    bool has_quoted = false;
    for (std::size_t column = 0; rows.size() != 0 && column < rows.field_count(0); ++column) {
      const auto [text, was_quoted] = rows.field(0, column);
      if (!was_quoted && !text.empty() && !looks_like_value(text)) return false;
      has_quoted |= was_quoted;
    }
    return has_quoted;
  }

  const Stretch& start_;
  OpenParts open_;
  Arena& arena_;
};

}  // namespace

Dialect search_dialect(const Stretch& start, const Dialect& given, OpenParts open, Arena& arena) {
  return DialectSearch(start, open, arena).run(given);
}

}  // namespace tiercel::csv
