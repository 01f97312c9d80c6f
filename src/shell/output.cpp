#include "shell/output.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "shell/display_text.h"

namespace tiercel::shell {
namespace {

[[noreturn]] void throw_unwritable(const std::string& path) {
  const char* reason = std::strerror(errno);
  throw Error(TIERCEL_ERROR_IO,
              fmt::format("cannot write to {}: {}", path.empty() ? "standard output" : '"' + path + '"', reason));
}

}  // namespace

Output::Output() { close(); }

void Output::open(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) throw_unwritable(path);
  file_.reset(file);
  path_ = path;
  is_terminal_ = isatty(fileno(file)) != 0;
}

void Output::close() {
  file_.reset();
  path_.clear();
  is_terminal_ = isatty(STDOUT_FILENO) != 0;
}

void Output::write(std::string_view text) {
  if (!file_ || is_terminal_) progress.reset();
  std::string shown;
  if (is_terminal_) text = shown = printable_lines(text);
  if (std::fwrite(text.data(), 1, text.size(), stream()) == text.size() && std::fflush(stream()) == 0) return;
  if (errno == EINTR) throw Error(TIERCEL_ERROR_INTERRUPTED, "the output was interrupted");
  throw_unwritable(path_);
}

std::optional<std::size_t> Output::width() const {
  winsize terminal{};
  if (ioctl(fileno(stream()), TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0) return std::nullopt;
  return terminal.ws_col;
}

}  // namespace tiercel::shell
