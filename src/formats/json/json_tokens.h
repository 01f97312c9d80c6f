// JSON text as a series of tokens: brackets, commas, colons and scalars. simdjson finds where each starts, and checks
// UTF-8 and that strings are closed. A value is known by its first token, and is not parsed until it is wanted, which
// also lets numbers keep all their digits.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/error.h"

namespace tiercel::json {

using Token = std::uint32_t;
// Stands for the value of a field that a record lacks.
inline constexpr Token kNoToken = ~Token{0};

inline constexpr std::string_view kWhiteSpace = " \t\r\n";

constexpr bool is_white_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

// An error whose place in the file is still to be spelled out, which is costly.
class Flaw : public Error {
 public:
  Flaw(const char* place, const Error& error) : Error(error), place_(place) {}
  const char* place() const { return place_; }

 private:
  const char* place_;
};

class Tokens {
 public:
  Tokens();
  ~Tokens();

  // The text has SIMD padding and outlives its use here. Whatever here finds it malformed throws a Flaw.
  void split(std::string_view text);

  Token count() const { return count_; }
  // Its first byte, or 0 past the last token.
  char lead(Token token) const { return token < count_ ? text_[starts_[token]] : '\0'; }
  const char* place(Token token) const { return text_ + starts_[token]; }
  // With the white space that follows it.
  std::string_view span(Token token) const { return {place(token), starts_[token + 1] - starts_[token]}; }
  std::string_view text(Token token) const {
    std::string_view text = span(token);
    while (is_white_space(text.back())) {
      text.remove_suffix(1);
    }
    return text;
  }
  // What a string token says. It has SIMD padding, and lies in the text or, if it had escapes, in the arena.
  std::string_view string(Token token, Arena& arena) const {
    const std::string_view quoted = text(token);
    const bool is_plain = !has_escapes_ || quoted.find('\\') == std::string_view::npos;
    return is_plain ? quoted.substr(1, quoted.size() - 2) : unescape(quoted, arena);
  }

  // JSON forbids it, but it has only one meaning.
  bool is_trailing_comma(Token token) const { return lead(token) == ',' && (lead(token + 1) | 0x20) == '}'; }

  // Checks the structure of a value, though only the first byte of each scalar, and returns the token after it.
  Token check_value(Token first) const {
    const Token end = check_flat_object(first);
    return end != kNoToken ? end : check_any_value(first);
  }
  // The same for a value that has been checked.
  Token skip_value(Token first) const { return opens(lead(first)) ? skip_nested(first) : first + 1; }
  // Calls visit(key, span(key)) for each field of a checked object. Its value is two tokens on.
  void for_each_key(Token object, const auto& visit) const {
    const char* text = text_;
    const std::uint32_t* starts = starts_;
    if (text[starts[object + 1]] == '}') return;
    for (std::size_t key = object + 1;; ++key) {
      visit(static_cast<Token>(key), std::string_view(text + starts[key], starts[key + 1] - starts[key]));
      if (opens(text[starts[key + 2]])) [[unlikely]] {
        key = skip_nested(static_cast<Token>(key + 2));
      } else {
        key += 3;
      }
      if (text[starts[key]] != ',' || text[starts[key + 1]] == '}') return;
    }
  }

  [[noreturn]] void throw_expected(Token found, std::string_view expected) const;

  static bool opens(char lead) { return (lead | 0x20) == '{'; }

 private:
  struct Parser;

  std::string_view unescape(std::string_view quoted, Arena& arena) const;
  // Gives kNoToken for anything but a sound object of scalars.
  Token check_flat_object(Token object) const;
  Token check_any_value(Token first) const;
  Token skip_nested(Token first) const;

  std::unique_ptr<Parser> parser_;
  const char* text_ = nullptr;
  const std::uint32_t* starts_ = nullptr;  // And, after the last, the size of the text.
  Token count_ = 0;
  bool has_escapes_ = false;
};

// The start of some text, made fit for a message.
std::string excerpt(std::string_view text, std::size_t max_bytes);

// Names the column in a Flaw that the action throws.
auto in_column(const std::string& name, const auto& action) {
  try {
    return action();
  } catch (const Flaw& flaw) {
    throw Flaw(flaw.place(),
               Error(flaw.code(), "in column \"{}\", {}", excerpt(name, 60), flaw.message()).hint(flaw.hint()));
  }
}

}  // namespace tiercel::json
