#include "shell/aligned_table.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "shell/display_text.h"
#include "shell/output.h"

namespace tiercel::shell {
namespace {

using Cells = std::vector<std::string>;
using Escape = std::string (*)(std::string_view);

Cells cells_of(const Row& row, std::size_t column_count, Escape escape) {
  Cells cells;
  for (std::size_t i = 0; i < column_count; ++i) {
    cells.push_back(escape(row.get<std::optional<std::string_view>>(i).value_or("NULL")));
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

  // Narrows the widest text columns. Numbers are never cut.
  void fit(std::size_t line_width) {
    constexpr std::size_t kMinCutWidth = 12;
    const std::vector<std::size_t> full_widths = widths_;
    for (std::size_t limit = line_width; total_width() > line_width && limit >= kMinCutWidth; --limit) {
      for (std::size_t i = 0; i < widths_.size(); ++i) {
        if (!right_aligned_[i]) widths_[i] = std::min(full_widths[i], limit);
      }
    }
  }

  std::string line(const Cells& cells, std::string_view bar) const {
    std::string out(bar);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string text = truncated(cells[i], widths_[i]);
      const std::size_t padding = widths_[i] - display_width(text);
      out.append(right_aligned_[i] ? padding + 1 : 1, ' ').append(text);
      out.append(right_aligned_[i] ? 1 : padding + 1, ' ').append(bar);
    }
    return out + '\n';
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
  std::size_t total_width() const { return std::reduce(widths_.begin(), widths_.end(), 3 * widths_.size() + 1); }

  std::vector<std::size_t> widths_;
  std::vector<bool> right_aligned_;
};

// Adds at most `max_rows` rows, with a line of dots for those left out, and returns the number of all.
std::size_t add_first_and_last_rows(Result& result, std::size_t column_count, std::size_t max_rows,
                                    std::vector<Cells>& lines) {
  const std::size_t tail_rows = max_rows / 2;
  std::deque<Cells> tail;
  std::size_t row_count = 0;
  for (const Row row : result) {
    if (row_count++ < max_rows - tail_rows) {
      lines.push_back(cells_of(row, column_count, printable));
    } else if (result.buffered_rows() < tail_rows) {  // Otherwise later rows are sure to push this one out.
      tail.push_back(cells_of(row, column_count, printable));
      if (tail.size() > tail_rows) tail.pop_front();
    }
  }
  if (row_count > max_rows) lines.emplace_back(column_count, "·");
  std::ranges::move(tail, std::back_inserter(lines));
  return row_count;
}

std::string markdown_escaped(std::string_view text) {
  constexpr std::string_view kMarkup = "\\|`*<[&~";
  std::string result;
  for (const char c : printable(text)) {
    if (kMarkup.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

}  // namespace

void print_box_table(Result& result, bool header, std::size_t max_rows) {
  const std::vector<Column> columns = result.columns();
  std::vector<Cells> lines;
  if (header) lines = {heading(columns, &Column::name, printable), heading(columns, &Column::type_name, printable)};
  const std::size_t header_lines = lines.size();
  const std::size_t row_count = add_first_and_last_rows(result, columns.size(), max_rows, lines);

  Layout layout(columns, lines);
  if (winsize terminal{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0) layout.fit(terminal.ws_col);
  std::string out = layout.box_rule("┌", "┬", "┐");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (header && i == header_lines) out += layout.box_rule("├", "┼", "┤");
    out += layout.line(lines[i], "│");
  }
  out += layout.box_rule("└", "┴", "┘");
  if (row_count > max_rows) {
    out += fmt::format("{} rows ({} shown)\n", row_count, max_rows);
  } else if (row_count != 1) {
    out += fmt::format("{} rows\n", row_count);
  }
  write_output(out);
}

void print_markdown_table(Result& result, bool header) {
  const std::vector<Column> columns = result.columns();
  std::vector<Cells> lines;
  if (header) lines.push_back(heading(columns, &Column::name, markdown_escaped));
  for (const Row row : result) lines.push_back(cells_of(row, columns.size(), markdown_escaped));

  const Layout layout(columns, lines);
  std::string out;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    out += layout.line(lines[i], "|");
    if (header && i == 0) out += layout.markdown_rule();
  }
  write_output(out);
}

}  // namespace tiercel::shell
