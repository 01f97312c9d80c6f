#include "shell/aligned_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <numeric>

#include "shell/display_text.h"
#include "shell/json_values.h"

namespace tiercel::shell {
namespace {

using Cells = std::vector<std::string>;
using Escape = std::string (*)(std::string_view);

Cells cells_of(const Row& row, std::size_t column_count, const PrintOptions& options, Escape escape) {
  const std::string_view null = options.null_text ? *options.null_text : std::string_view("NULL");
  Cells cells;
  for (std::size_t i = 0; i < column_count; ++i) {
    cells.push_back(escape(row.get<std::optional<std::string_view>>(i).value_or(null)));
  }
  return cells;
}

Cells heading(const std::vector<Column>& columns, std::string Column::* part, Escape escape) {
  Cells cells;
  for (const Column& column : columns) cells.push_back(escape(column.*part));
  return cells;
}

class Layout {
 public:
  Layout(const std::vector<Column>& columns, const std::vector<Cells>& lines) : widths_(columns.size(), 1) {
    for (const Column& column : columns) right_aligned_.push_back(is_number(column.type));
    for (const Cells& cells : lines) {
      for (std::size_t i = 0; i < cells.size(); ++i) widths_[i] = std::max(widths_[i], display_width(cells[i]));
    }
  }

  // Leaves out the middle columns if it must, and then narrows the widest text columns. Numbers are never cut. Returns
  // how many columns are left.
  std::size_t fit(std::size_t line_width, std::vector<Cells>& lines) {
    const std::size_t shown = hide_columns(line_width, lines);
    const std::vector<std::size_t> full_widths = widths_;
    for (std::size_t limit = line_width; total_width() > line_width && limit >= kMinCutWidth; --limit) {
      for (std::size_t i = 0; i < widths_.size(); ++i) {
        if (!right_aligned_[i]) widths_[i] = std::min(full_widths[i], limit);
      }
    }
    for (Cells& cells : lines) {
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = truncated(cells[i], widths_[i]);
    }
    return shown;
  }

  // So that one long value does not lengthen every line.
  void limit_padding(std::size_t limit) {
    for (std::size_t& width : widths_) width = std::min(width, limit);
  }

  void append_line(const Cells& cells, std::string_view bar, std::string& out) const {
    out += bar;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t padding = widths_[i] - std::min(display_width(cells[i]), widths_[i]);
      out.append(right_aligned_[i] ? padding + 1 : 1, ' ').append(cells[i]);
      out.append(right_aligned_[i] ? 1 : padding + 1, ' ').append(bar);
    }
    out += '\n';
  }

  std::string box_rule(std::string_view left, std::string_view middle, std::string_view right) const {
    std::string out(left);
    for (std::size_t i = 0; i < widths_.size(); ++i) {
      for (std::size_t cell = 0; cell < widths_[i] + 2; ++cell) out += "─";
      out += i + 1 < widths_.size() ? middle : right;
    }
    return out + '\n';
  }

  std::string markdown_rule() const {
    std::string out = "|";
    for (std::size_t i = 0; i < widths_.size(); ++i) {
      out.append(widths_[i] + 1, '-').append(right_aligned_[i] ? ":|" : "-|");
    }
    return out + '\n';
  }

 private:
  static constexpr std::size_t kMinCutWidth = 12;

  std::size_t least_width(std::size_t column) const {
    return 3 + (right_aligned_[column] ? widths_[column] : std::min(widths_[column], kMinCutWidth));
  }

  // Keeps columns from the two ends by turns, and puts one of dots in place of the rest.
  std::size_t hide_columns(std::size_t line_width, std::vector<Cells>& lines) {
    constexpr std::size_t kDotsWidth = 4;
    const std::size_t count = widths_.size();
    std::size_t first = 1;
    std::size_t last = count;
    for (std::size_t used = 1 + least_width(0); first < last;) {
      const bool from_front = first <= count - last;
      used += least_width(from_front ? first : last - 1);
      if (used + (last - first > 1 ? kDotsWidth : 0) > line_width) break;
      from_front ? ++first : --last;
    }
    if (first == last) return count;
    const auto replace = [&](auto& items, auto dots) {
      items.insert(items.erase(items.begin() + first, items.begin() + last), dots);
    };
    replace(widths_, std::size_t{1});
    replace(right_aligned_, false);
    for (Cells& cells : lines) replace(cells, "…");
    return count - (last - first);
  }

  std::size_t total_width() const { return std::reduce(widths_.begin(), widths_.end(), 3 * widths_.size() + 1); }

  std::vector<std::size_t> widths_;
  std::vector<bool> right_aligned_;
};

// Adds as many rows as the options allow, with a line of dots for those left out, and returns the number of all.
std::size_t add_first_and_last_rows(Result& result, std::size_t column_count, const PrintOptions& options,
                                    std::vector<Cells>& lines) {
  const std::size_t max_rows = options.max_table_rows;
  const std::size_t tail_rows = max_rows / 2;
  std::deque<Cells> tail;
  std::size_t row_count = 0;
  for (const Row row : result) {
    if (row_count++ < max_rows - tail_rows) {
      lines.push_back(cells_of(row, column_count, options, printable));
    } else if (result.buffered_rows() < tail_rows) {  // Otherwise later rows are sure to push this one out.
      tail.push_back(cells_of(row, column_count, options, printable));
      if (tail.size() > tail_rows) tail.pop_front();
    }
  }
  if (row_count > max_rows) lines.emplace_back(column_count, "·");
  std::ranges::move(tail, std::back_inserter(lines));
  return row_count;
}

std::string markdown_escaped(std::string_view text) {
  constexpr std::string_view kMarkup = "\\|`*<[&~$";
  const std::string shown = printable(text);
  const auto is_in_word = [&](std::size_t i) { return std::isalnum(static_cast<unsigned char>(shown[i])) != 0; };
  std::string result;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    // Inside a word, an underscore is no emphasis.
    const bool emphasizes = shown[i] == '_' && (i == 0 || !is_in_word(i - 1) || !is_in_word(i + 1));
    if (emphasizes || kMarkup.find(shown[i]) != std::string_view::npos) result += '\\';
    result += shown[i];
  }
  return result;
}

std::string footer(std::size_t row_count, std::size_t max_rows, std::size_t column_count, std::size_t shown_columns) {
  std::string text = fmt::format("{} row{}", row_count, row_count == 1 ? "" : "s");
  if (row_count > max_rows) text += fmt::format(" ({} shown)", max_rows);
  if (shown_columns < column_count) return text + fmt::format(", {} columns ({} shown)\n", column_count, shown_columns);
  return row_count == 1 ? "" : text + '\n';
}

}  // namespace

void print_box_table(Result& result, const PrintOptions& options, Output& output) {
  const bool header = options.header;
  const std::vector<Column> columns = result.columns();
  std::vector<Cells> lines;
  if (header) lines = {heading(columns, &Column::name, printable), heading(columns, &Column::type_name, printable)};
  const std::size_t header_lines = lines.size();
  const std::size_t row_count = add_first_and_last_rows(result, columns.size(), options, lines);

  Layout layout(columns, lines);
  const std::optional<std::size_t> width = output.width();
  const std::size_t shown_columns = width ? layout.fit(*width, lines) : columns.size();
  std::string out = layout.box_rule("┌", "┬", "┐");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (header && i == header_lines) out += layout.box_rule("├", "┼", "┤");
    layout.append_line(lines[i], "│", out);
    output.write_if_full(out);
  }
  out += layout.box_rule("└", "┴", "┘");
  output.write(out + footer(row_count, options.max_table_rows, columns.size(), shown_columns));
}

void print_markdown_table(Result& result, const PrintOptions& options, Output& output) {
  const bool header = options.header;
  constexpr std::size_t kMeasuredLines = 1000;
  constexpr std::size_t kMaxPaddedWidth = 80;
  const std::vector<Column> columns = result.columns();
  std::vector<Cells> lines;
  if (header) lines.push_back(heading(columns, &Column::name, markdown_escaped));
  auto row = result.begin();
  for (; row != result.end() && lines.size() < kMeasuredLines; ++row) {
    lines.push_back(cells_of(*row, columns.size(), options, markdown_escaped));
  }

  Layout layout(columns, lines);
  layout.limit_padding(kMaxPaddedWidth);
  std::string out;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    layout.append_line(lines[i], "|", out);
    if (header && i == 0) out += layout.markdown_rule();
  }
  for (; row != result.end(); ++row) {
    layout.append_line(cells_of(*row, columns.size(), options, markdown_escaped), "|", out);
    output.write_if_full(out);
  }
  output.write(out);
}

}  // namespace tiercel::shell
