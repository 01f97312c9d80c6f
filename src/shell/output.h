// Where results go: standard output, or the file that .output or .once names.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "shell/progress_bar.h"

namespace tiercel::shell {

class Output {
 public:
  Output();

  // Creates or empties the file.
  void open(const std::string& path);
  // Back to standard output.
  void close();

  // A full disk is an error, and never a short file. On a terminal, control characters are escaped.
  void write(std::string_view text);
  // Writes and empties a buffer that has grown large enough.
  void write_if_full(std::string& buffer) {
    constexpr std::size_t kBufferBytes = 1 << 16;
    if (buffer.size() < kBufferBytes) return;
    write(buffer);
    buffer.clear();
  }

  // In cells. Empty for anything but a terminal.
  std::optional<std::size_t> width() const;

  // The first write to standard output removes it, so that the two never mix.
  std::optional<ProgressBar> progress;

 private:
  std::FILE* stream() const { return file_ ? file_.get() : stdout; }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::string path_;
  bool is_terminal_ = false;
};

}  // namespace tiercel::shell
