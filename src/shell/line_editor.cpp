#include "shell/line_editor.h"

#include <cerrno>
#include <cstdio>
#include <new>

namespace tiercel::shell {

LineEditor::LineEditor()
    : history_(history_init(), history_end), editor_(el_init("tiercel", stdin, stdout, stderr), el_end) {
  if (!history_ || !editor_) throw std::bad_alloc();
  constexpr int kHistoryLines = 1000;
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  el_set(editor_.get(), EL_HIST, history, history_.get());
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_SIGNAL, 1);
  el_set(editor_.get(), EL_CLIENTDATA, this);
  el_set(editor_.get(), EL_PROMPT, prompt_of);
  el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);  // Pasted SQL is often indented with tabs.
  el_source(editor_.get(), nullptr);
}

LineEditor::Outcome LineEditor::read(std::string prompt, std::string& line) {
  prompt_ = std::move(prompt);
  int size = 0;
  const char* text = el_gets(editor_.get(), &size);
  if (text == nullptr) return size < 0 && errno == EINTR ? Outcome::kCancelled : Outcome::kEndOfInput;
  line = text;
  if (line.ends_with('\n')) line.pop_back();
  return Outcome::kLine;
}

void LineEditor::remember(const std::string& line) {
  HistEvent event;
  if (!line.empty()) history(history_.get(), &event, H_ENTER, line.c_str());
}

char* LineEditor::prompt_of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return static_cast<LineEditor*>(self)->prompt_.data();
}

}  // namespace tiercel::shell
