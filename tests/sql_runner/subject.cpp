#include "subject.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

namespace tiercel::sql_runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileEndings[] = {"", ".wal"};

std::vector<std::string> words_of(std::string_view statement) {
  std::string text(statement);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return split(text, " \t\n(.");
}

bool is_among(const std::string& word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

}  // namespace

Subject::Subject(std::string path, Database::Settings settings)
    : keeps_reopening_(!path.empty()), path_(std::move(path)), settings_(std::move(settings)) {
  settings_.emplace_back("access_mode", "automatic");
  open();
}

Connection& Subject::connection(const std::string& name) {
  if (!connections_.contains(name)) connections_.emplace(name, database_->connect());
  return connections_.at(name);
}

void Subject::open() { database_.emplace(path_, settings_); }

void Subject::close(bool crashes) {
  for (const char* ending : kFileEndings) {
    if (crashes && fs::exists(path_ + ending)) fs::copy_file(path_ + ending, path_ + ".crashed" + ending);
  }
  connections_.clear();
  database_.reset();
  for (const char* ending : kFileEndings) {
    if (fs::exists(path_ + ".crashed" + ending)) fs::rename(path_ + ".crashed" + ending, path_ + ending);
  }
}

void Subject::follow(const Record& record) {
  if (record.path.empty() && path_.empty()) throw std::runtime_error("restart needs a load before it");
  close(record.directive == Directive::kCrash);
  if (!record.path.empty()) {
    path_ = record.path;
    settings_.back().second = record.directive == Directive::kLoadReadOnly ? "read_only" : "automatic";
  }
  assignments_.clear();
  in_transaction_.clear();
  has_session_state_ = false;
  open();
}

void Subject::note(const Record& record, const std::vector<std::string>& words) {
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  if (is_among(words[0], {"begin", "start"})) in_transaction_.insert(record.connection);
  if (is_among(words[0], {"commit", "end", "rollback", "abort"}) && !has("to"))
    in_transaction_.erase(record.connection);
  has_session_state_ |= is_among(words[0], {"attach", "use", "prepare"}) || (words[0] == "set" && has("schema")) ||
                        (words[0] == "create" && (has("temp") || has("temporary") || has("secret")));
}

void Subject::after(const Record& record) {
  if (!keeps_reopening_) return;
  const SplitScript script = split_statements(record.sql);
  std::vector<std::string_view> statements = script.complete;
  if (!script.rest.empty()) statements.push_back(script.rest);
  bool may_have_written = false;
  for (const std::string_view statement : statements) {
    const std::vector<std::string> words = words_of(statement);
    if (words.empty() || is_among(words[0], {"select", "from", "values", "explain", "describe", "show"})) continue;
    note(record, words);
    const bool succeeded = record.expectation != Expectation::kError;
    const bool assigns =
        is_among(words[0], {"set", "reset"}) || (words[0] == "pragma" && statement.find('=') != std::string_view::npos);
    if (succeeded && assigns) assignments_.emplace_back(statement);
    may_have_written |= succeeded && !assigns;
  }
  if (!may_have_written || has_session_state_ || !in_transaction_.empty()) return;
  close(std::exchange(crashes_next_, !crashes_next_));
  open();
  for (const std::string& assignment : assignments_) connection("").execute(assignment);
}

}  // namespace tiercel::sql_runner
