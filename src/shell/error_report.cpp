#include "shell/error_report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "shell/display_text.h"

namespace tiercel::shell {
namespace {

constexpr std::string_view kRed = "1;31";
constexpr std::string_view kCyan = "36";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string colored(std::string_view text, std::string_view color) {
  if (isatty(STDERR_FILENO) == 0 || !variable("NO_COLOR").empty() || variable("TERM") == "dumb")
    return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", color, text);
}

bool is_marker(std::string_view line) { return line.ends_with('^') && line.find_first_not_of(" |^") == line.npos; }

// The engine puts a caret under each character, but a character may be wide or escaped.
std::string marked(std::string_view sql, std::string_view marker) {
  const std::size_t margin = marker.find('|') + 1;
  const std::size_t first = marker.find('^');
  const std::string before = printable(take_characters(sql, first));
  const std::string place = printable(take_characters(sql, marker.size() - first));
  return fmt::format("{}{}{}\n{:{}}{}\n", before, colored(place, kRed), printable(sql), marker.substr(0, margin),
                     std::max<std::size_t>(display_width(before), 1),
                     colored(std::string(std::max<std::size_t>(display_width(place), 1), '^'), kRed));
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string_view take_line(std::string_view& text) {
  const std::string_view line = first_line(text);
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void report(const std::exception& error) {
  std::string out = colored("error:", kRed) + " ";
  for (std::string_view rest = error.what(); !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (is_marker(first_line(rest))) {
      out += marked(line, take_line(rest));
    } else {
      out += (line.starts_with("hint: ") ? colored(printable(line), kCyan) : printable(line)) + '\n';
    }
  }
  std::fputs(out.c_str(), stderr);
}

}  // namespace tiercel::shell
