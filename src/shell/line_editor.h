// Lines typed at a terminal, with editing and a history.
#pragma once

#include <histedit.h>

#include <cstdint>
#include <memory>
#include <string>

namespace tiercel::shell {

class LineEditor {
 public:
  enum class Outcome : std::uint8_t { kLine, kCancelled, kEndOfInput };

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Outcome read(std::string prompt, std::string& line);
  // Adds a line to the history.
  void remember(const std::string& line);

 private:
  static char* prompt_of(EditLine* editor);

  std::string prompt_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace tiercel::shell
