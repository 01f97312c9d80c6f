#include "parser/lexer.h"

#include "common/ascii.h"

namespace tiercel::syntax {
namespace {

// Longer symbols come before their prefixes.
constexpr std::string_view kLongSymbols[] = {"!~~*", "!~~", "!~*", "~~*", "~~~", "->>", "<=>", "<->", "::", ":=",
                                             "=>",   "<=",  ">=",  "<>",  "!=",  "==",  "||",  "//",  "**", "<<",
                                             ">>",   "~~",  "~*",  "!~",  "->",  "^@",  "@>",  "<@",  "&&"};

// No-break and typographic spaces and the byte order mark, which come with SQL that is pasted from documents.
constexpr std::string_view kUnicodeSpaces[] = {"\u00a0", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004",
                                               "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
                                               "\u200b", "\u202f", "\u205f", "\u2060", "\u3000", "\ufeff"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool starts_word(char c) { return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || c == '_' || !is_ascii(c); }

}  // namespace

Token Lexer::next() {
  const bool closed = skip_space();
  const std::size_t begin = position_;
  const TokenKind kind = closed ? scan() : TokenKind::kUnclosed;
  if (kind == TokenKind::kUnclosed) position_ = sql_.size();
  return {sql_.substr(begin, position_ - begin), kind};
}

std::size_t Lexer::space_bytes() const {
  const char c = at(position_);
  if (is_ascii(c)) return c == ' ' || (c >= '\t' && c <= '\r') ? 1 : 0;
  for (const std::string_view space : kUnicodeSpaces) {
    if (sql_.substr(position_).starts_with(space)) return space.size();
  }
  return 0;
}

bool Lexer::skip_space() {
  while (true) {
    if (const std::size_t bytes = space_bytes()) {
      position_ += bytes;
    } else if (at(position_) == '-' && at(position_ + 1) == '-') {
      while (position_ < sql_.size() && at(position_) != '\n' && at(position_) != '\r') ++position_;
    } else if (at(position_) == '/' && at(position_ + 1) == '*') {
      if (!skip_block_comment()) return false;
    } else {
      return true;
    }
  }
}

bool Lexer::skip_block_comment() {
  std::size_t depth = 0;
  for (std::size_t i = position_; i + 1 < sql_.size(); ++i) {
    if (sql_[i] == '/' && sql_[i + 1] == '*') {
      ++depth;
      ++i;
    } else if (sql_[i] == '*' && sql_[i + 1] == '/') {
      ++i;
      if (--depth > 0) continue;
      position_ = i + 1;
      return true;
    }
  }
  return false;
}

TokenKind Lexer::scan() {
  if (position_ == sql_.size()) return TokenKind::kEnd;
  const char c = ascii_lower(at(position_));
  if ((c == 'e' || c == 'x') && at(position_ + 1) == '\'') {
    ++position_;
    return scan_quoted(c == 'e' ? TokenKind::kString : TokenKind::kHexString, c == 'e');
  }
  if (starts_word(c)) {
    scan_word(true);
    return TokenKind::kWord;
  }
  if (is_digit(c) || (c == '.' && is_digit(at(position_ + 1)))) {
    scan_number();
    return TokenKind::kNumber;
  }
  switch (c) {
    case '\'':
      return scan_quoted(TokenKind::kString, false);
    case '"':
      return scan_quoted(TokenKind::kQuotedName, false);
    case '$':
      return scan_dollar();
    case '?':
      ++position_;
      scan_digits();
      return TokenKind::kParameter;
    default:
      scan_symbol();
      return TokenKind::kSymbol;
  }
}

TokenKind Lexer::scan_quoted(TokenKind kind, bool backslash_escapes) {
  const char quote = sql_[position_++];
  while (position_ < sql_.size()) {
    const char c = sql_[position_++];
    if (c == quote && at(position_) != quote) return kind;
    if (c == quote || (c == '\\' && backslash_escapes)) ++position_;
  }
  return TokenKind::kUnclosed;
}

TokenKind Lexer::scan_dollar() {
  const std::size_t begin = position_++;
  if (is_digit(at(position_))) {
    scan_digits();
    return TokenKind::kParameter;
  }
  scan_word(false);
  if (at(position_) != '$') return position_ == begin + 1 ? TokenKind::kSymbol : TokenKind::kParameter;
  const std::string_view tag = sql_.substr(begin, ++position_ - begin);
  const std::size_t closing = sql_.find(tag, position_);
  if (closing == std::string_view::npos) return TokenKind::kUnclosed;
  position_ = closing + tag.size();
  return TokenKind::kString;
}

void Lexer::scan_word(bool allow_dollar) {
  for (char c = at(position_); starts_word(c) || is_digit(c) || (c == '$' && allow_dollar); c = at(++position_)) {
    if (!is_ascii(c) && space_bytes() > 0) return;
  }
}

// One underscore may stand between two digits.
void Lexer::scan_digits() {
  while (is_digit(at(position_))) {
    ++position_;
    if (at(position_) == '_' && is_digit(at(position_ + 1))) ++position_;
  }
}

void Lexer::scan_number() {
  scan_digits();
  if (at(position_) == '.') {
    ++position_;
    scan_digits();
  }
  if (ascii_lower(at(position_)) != 'e') return;
  const std::size_t exponent = position_ + (at(position_ + 1) == '+' || at(position_ + 1) == '-' ? 2 : 1);
  if (!is_digit(at(exponent))) return;
  position_ = exponent;
  scan_digits();
}

void Lexer::scan_symbol() {
  const std::string_view rest = sql_.substr(position_);
  std::size_t bytes = 1;
  for (const std::string_view symbol : kLongSymbols) {
    if (symbol.front() == rest.front() && rest.starts_with(symbol)) {
      bytes = symbol.size();
      break;
    }
  }
  position_ += bytes;
}

}  // namespace tiercel::syntax
