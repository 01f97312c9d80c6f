// Cuts SQL text into tokens. It never throws and accepts any bytes: what is malformed becomes a token of its own kind.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tiercel::syntax {

enum class TokenKind : std::uint8_t {
  kEnd,
  kWord,        // A keyword, or a name without quotes.
  kQuotedName,  // "name"
  kString,      // 'text', E'text\n' or $tag$text$tag$
  kHexString,   // X'00ff'
  kNumber,
  kParameter,  // ?, ?1, $1 or $name
  kSymbol,
  kUnclosed,  // A string, quoted name or comment that runs to the end of the text.
};

struct Token {
  std::string_view text;  // As typed, quotes included, so only a word or a symbol can equal a keyword or an operator.
  TokenKind kind = TokenKind::kEnd;
};

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {}

  // Skips white space and comments. At the end it returns kEnd again and again.
  Token next();

 private:
  char at(std::size_t position) const { return position < sql_.size() ? sql_[position] : '\0'; }
  std::size_t space_bytes() const;
  // Returns false, and stays at its start, on a comment that is not closed.
  bool skip_space();
  bool skip_block_comment();
  TokenKind scan();
  TokenKind scan_quoted(TokenKind kind, bool backslash_escapes);
  TokenKind scan_dollar();
  void scan_word(bool allow_dollar);
  void scan_digits();
  void scan_number();
  void scan_symbol();

  std::string_view sql_;
  std::size_t position_ = 0;
};

}  // namespace tiercel::syntax
