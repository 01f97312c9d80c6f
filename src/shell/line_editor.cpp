#include "shell/line_editor.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "shell/completion.h"
#include "shell/display_text.h"
#include "shell/output.h"

namespace tiercel::shell {
namespace {

std::string history_path() {
  if (const char* path = std::getenv("TIERCEL_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.tiercel_history" : "";
}

// Pasted text arrives faster than it is read.
bool is_pasting() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

int count_characters(std::string_view text) {
  int count = 0;
  while (!take_characters(text, 1).empty()) ++count;
  return count;
}

// Whatever the case of ASCII letters.
std::string_view common_start(const std::vector<std::string>& names) {
  std::string_view start = names[0];
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  for (const std::string& name : names) {
    auto size = static_cast<std::size_t>(std::ranges::mismatch(start, name, {}, lower, lower).in1 - start.begin());
    while (size > 0 && size < start.size() && (start[size] & 0xC0) == 0x80) --size;
    start = start.substr(0, size);
  }
  return start;
}

void print_choices(const std::vector<std::string>& names) {
  constexpr std::size_t kMaxChoices = 100;
  const std::size_t shown = std::min(names.size(), kMaxChoices);
  std::size_t width = 0;
  for (std::size_t i = 0; i < shown; ++i) width = std::max(width, display_width(names[i]) + 2);
  Output output;
  const std::size_t per_line = std::max<std::size_t>(output.width().value_or(0) / width, 1);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    text.append(i % per_line == 0 ? "\n" : "").append(names[i]).append(width - display_width(names[i]), ' ');
  }
  output.write(text + (shown < names.size() ? fmt::format("\nand {} more\n", names.size() - shown) : "\n"));
}

// The editor's text, and the line of it that has the cursor.
struct Cursor {
  explicit Cursor(const LineInfoW& line)
      : text(line.buffer, line.lastchar), position(static_cast<std::size_t>(line.cursor - line.buffer)) {}

  std::size_t line_begin(std::size_t at) const { return text.substr(0, at).rfind(L'\n') + 1; }
  std::size_t line_end(std::size_t at) const { return std::min(text.find(L'\n', at), text.size()); }
  // To the same column of the line that holds `at`.
  int distance_to_line(std::size_t at) const {
    const std::size_t column = position - line_begin(position);
    return static_cast<int>(std::min(line_begin(at) + column, line_end(at))) - static_cast<int>(position);
  }

  std::wstring_view text;
  std::size_t position;
};

}  // namespace

template <unsigned char (LineEditor::*kAction)()>
void LineEditor::bind(const char* name, std::initializer_list<const char*> keys) {
  const auto action = [](EditLine* editor, int /*key*/) -> unsigned char {
    try {
      return (of(editor).*kAction)();
    } catch (const std::exception&) {
      return CC_ERROR;  // It cannot pass through C. An aborted transaction, for one, has no names to complete.
    }
  };
  el_set(editor_.get(), EL_ADDFN, name, name, +action);
  for (const char* key : keys) el_set(editor_.get(), EL_BIND, key, name, nullptr);
}

LineEditor::LineEditor(Completer completer)
    : completer_(std::move(completer)),
      history_path_(history_path()),
      history_(load_history()),
      editor_(el_init("tiercel", stdin, stdout, stderr), el_end) {
  if (!editor_) throw std::bad_alloc();
  el_set(editor_.get(), EL_HIST, history, history_.get());
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_SIGNAL, 1);
  el_set(editor_.get(), EL_CLIENTDATA, this);
  el_set(editor_.get(), EL_PROMPT, prompt_of);
  el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  bind<&LineEditor::complete>("tiercel-complete", {"^I"});
  bind<&LineEditor::move_up>("tiercel-up", {"\\e[A", "\\eOA"});
  bind<&LineEditor::move_down>("tiercel-down", {"\\e[B", "\\eOB"});
  el_source(editor_.get(), nullptr);
}

LineEditor::Outcome LineEditor::read(std::string& pending, std::string& text) {
  pending_ = &pending;
  int size = 0;
  const char* typed = el_gets(editor_.get(), &size);
  if (typed == nullptr) return size < 0 && errno == EINTR ? Outcome::kCancelled : Outcome::kEndOfInput;
  text = typed;
  if (text.ends_with('\n')) text.pop_back();
  return Outcome::kLine;
}

LineEditor::HistoryPtr LineEditor::load_history() const {
  constexpr int kHistoryEntries = 1000;
  HistoryPtr entries(history_init(), history_end);
  if (!entries) throw std::bad_alloc();
  HistEvent event;
  history(entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(entries.get(), &event, H_SETUNIQUE, 1);
  if (!history_path_.empty()) history(entries.get(), &event, H_LOAD, history_path_.c_str());
  return entries;
}

void LineEditor::remember(const std::string& entry) {
  if (entry.empty()) return;
  HistEvent event;
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_path_.empty()) return;
  // Other shells may have added to the file.
  const HistoryPtr saved = load_history();
  history(saved.get(), &event, H_ENTER, entry.c_str());
  history(saved.get(), &event, H_SAVE, history_path_.c_str());
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

char* LineEditor::prompt_of(EditLine* editor) {
  LineEditor& self = of(editor);
  self.prompt_ = self.pending_ == nullptr || self.pending_->empty() ? "tiercel> " : "     ..> ";
  return self.prompt_.data();
}

unsigned char LineEditor::complete() {
  const LineInfo* line = el_line(editor_.get());
  const std::string word(last_word({line->buffer, line->cursor}));
  if (word.empty() || is_pasting()) {
    el_insertstr(editor_.get(), "\t");
    return CC_REFRESH;
  }
  const std::vector<std::string> names = completer_(word);
  if (names.empty()) return CC_ERROR;
  const std::string start(common_start(names));
  if (names.size() > 1 && start.size() <= word.size()) {
    print_choices(names);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_.get(), count_characters(word));
  el_insertstr(editor_.get(), start.c_str());
  return CC_REFRESH;
}

unsigned char LineEditor::move_up() {
  if (const Cursor cursor(*el_wline(editor_.get())); cursor.line_begin(cursor.position) == 0 && !pending_->empty()) {
    const auto position = static_cast<int>(cursor.position);
    el_cursor(editor_.get(), -position);
    if (el_insertstr(editor_.get(), pending_->c_str()) == 0) pending_->clear();
    el_cursor(editor_.get(), position);
  }
  const Cursor cursor(*el_wline(editor_.get()));
  const std::size_t begin = cursor.line_begin(cursor.position);
  begin == 0 ? el_push(editor_.get(), "\x10")  // Ctrl-P, for the history.
             : void(el_cursor(editor_.get(), cursor.distance_to_line(begin - 1)));
  return CC_REFRESH;
}

unsigned char LineEditor::move_down() {
  const Cursor cursor(*el_wline(editor_.get()));
  const std::size_t end = cursor.line_end(cursor.position);
  end == cursor.text.size() ? el_push(editor_.get(), "\x0E")  // Ctrl-N.
                            : void(el_cursor(editor_.get(), cursor.distance_to_line(end + 1)));
  return CC_REFRESH;
}

}  // namespace tiercel::shell
