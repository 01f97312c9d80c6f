// Statements typed at a terminal, with editing, completion and a history that outlasts the process.
#pragma once

#include <histedit.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel::shell {

class LineEditor {
 public:
  enum class Outcome : std::uint8_t { kLine, kCancelled, kEndOfInput };
  // Gives what may replace a word.
  using Completer = std::function<std::vector<std::string>(std::string_view word)>;

  explicit LineEditor(Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // `pending` is the unfinished statement from the lines before. The up arrow moves it into the editor, and `text` then
  // has several lines, as it may from the history.
  Outcome read(std::string& pending, std::string& text);
  void remember(const std::string& entry);

 private:
  using HistoryPtr = std::unique_ptr<History, void (*)(History*)>;

  static LineEditor& of(EditLine* editor);
  static char* prompt_of(EditLine* editor);
  template <unsigned char (LineEditor::*kAction)()>
  void bind(const char* name, std::initializer_list<const char*> keys);

  HistoryPtr load_history() const;
  unsigned char complete();
  unsigned char move_up();
  unsigned char move_down();

  Completer completer_;
  std::string history_path_;  // Empty for none.
  std::string prompt_;
  std::string* pending_ = nullptr;
  HistoryPtr history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace tiercel::shell
