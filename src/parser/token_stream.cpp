#include "parser/token_stream.h"

#include <limits>

#include "common/interruption.h"
#include "common/keywords.h"
#include "common/system.h"
#include "parser/literals.h"
#include "parser/parser.h"
#include "parser/secrets.h"
#include "types/text.h"

namespace tiercel::syntax {
namespace {

std::string_view unclosed_thing(std::string_view text) {
  if (text.front() == '/') return "comment";
  return text.front() == '"' ? "quoted name" : "string";
}

// Cut at the start of a character.
std::string shortened(std::string_view text) {
  std::size_t bytes = 40;
  if (text.size() <= bytes) return std::string(text);
  while ((static_cast<unsigned char>(text[bytes]) & 0xc0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

}  // namespace

TokenStream::TokenStream(std::string_view sql) : sql_(sql) {
  if (sql.size() >= std::numeric_limits<std::uint32_t>::max()) {
    throw Error(ErrorCode::kLimitExceeded, "SQL text must be shorter than 4 GiB");
  }
  if (!is_valid_utf8(sql)) {
    throw Error(ErrorCode::kSyntax, "the SQL text is not valid UTF-8")
        .hint("write other bytes as a BLOB, such as '\\xFF'::BLOB");
  }
  tokenize();
}

void TokenStream::tokenize() {
  Lexer lexer(sql_);
  std::vector<std::uint32_t> open;
  const std::atomic<bool>& interrupted = InterruptScope::flag();
  do {
    throw_if_interrupted(interrupted);
    const auto index = static_cast<std::uint32_t>(tokens_.size());
    const Token& token = tokens_.emplace_back(lexer.next());
    closing_.push_back(0);
    if (token.kind == TokenKind::kUnclosed) {
      throw Error(ErrorCode::kSyntax, "unterminated {}", unclosed_thing(token.text)).at(span_of(token));
    }
    if (token.text == "(") {
      open.push_back(index);
      check_depth(open.size(), token);
    } else if (token.text == ")" && !open.empty()) {
      closing_[open.back()] = index;
      open.pop_back();
    }
  } while (tokens_.back().kind != TokenKind::kEnd);
}

SourceSpan TokenStream::span_of(const Token& token) const {
  if (token.kind == TokenKind::kEnd && tokens_.size() > 1) {
    const std::uint32_t end = span_of(tokens_[tokens_.size() - 2]).end;
    return {end, end};
  }
  const auto begin = static_cast<std::uint32_t>(token.text.data() - sql_.data());
  return {begin, begin + static_cast<std::uint32_t>(token.text.size())};
}

const Token& TokenStream::advance() {
  const Token& token = peek();
  if (!at_end()) ++position_;
  return token;
}

bool TokenStream::is_any(std::initializer_list<std::string_view> texts, std::size_t ahead) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return is(text, ahead); });
}

bool TokenStream::accept(std::string_view text) {
  if (!is(text)) return false;
  ++position_;
  return true;
}

bool TokenStream::accept(std::initializer_list<std::string_view> words) {
  std::size_t ahead = 0;
  for (const std::string_view word : words) {
    if (!is(word, ahead++)) return false;
  }
  position_ += ahead;
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (!accept(text)) fail(text.size() == 1 ? fmt::format("\"{}\"", text) : upper_case(text));
}

bool TokenStream::is_name(std::size_t ahead) const {
  const Token& token = peek(ahead);
  return token.kind == TokenKind::kQuotedName ||
         (token.kind == TokenKind::kWord && classify_word(token.text) == WordClass::kName);
}

bool TokenStream::is_label(std::size_t ahead) const {
  return peek(ahead).kind == TokenKind::kQuotedName || peek(ahead).kind == TokenKind::kWord;
}

Name TokenStream::expect_name(std::string_view what) {
  if (!is_name() && peek().kind != TokenKind::kString) fail(what);
  return take_name();
}

Name TokenStream::expect_label(std::string_view what) {
  if (!is_label() && peek().kind != TokenKind::kString) fail(what);
  return take_name();
}

Name TokenStream::take_name() {
  const SourceSpan position = span();
  if (peek().kind == TokenKind::kWord) return {std::string(advance().text), position};
  std::string text = peek().kind == TokenKind::kString ? take_string() : unquote(advance().text);
  if (text.empty()) throw Error(ErrorCode::kSyntax, "a name cannot be empty").at(position);
  return {std::move(text), position};
}

std::string TokenStream::take_string() {
  std::string content;
  while (true) {
    const SourceSpan position = span();
    try {
      content += unquote(advance().text);
    } catch (Error& error) {
      error.at(position);
      throw;
    }
    if (peek().kind != TokenKind::kString) return content;
    if (sql_.substr(position.end, begin() - position.end).find('\n') == std::string_view::npos) return content;
  }
}

std::size_t TokenStream::after_parentheses(std::size_t ahead) const {
  const std::size_t closing = closing_[position_ + ahead];
  return closing == 0 ? tokens_.size() : closing + 1 - position_;
}

void TokenStream::fail(std::string_view expected) const {
  const std::string token = at_end() ? "" : hide_credentials_in_sql(sql_).substr(begin(), peek().text.size());
  const std::string place = at_end() ? "at end of input" : fmt::format("at or near \"{}\"", shortened(token));
  Error error(ErrorCode::kSyntax, "syntax error {}: expected {}", place, expected);
  // A misspelt keyword often passes for an alias, so that the error shows one token later.
  for (const std::size_t index : {position_, position_ - 1}) {
    if (index >= tokens_.size() || tokens_[index].kind != TokenKind::kWord) continue;
    const std::string keyword = misspelt_keyword(tokens_[index].text);
    if (!keyword.empty()) throw error.at(span_of(tokens_[index])).suggest(keyword);
  }
  if (is_label() && !is_name() && expected.ends_with("name")) {
    error.hint(fmt::format("{} is a keyword; as a name it needs double quotes", upper_case(peek().text)));
  }
  throw error.at(span());
}

void TokenStream::refuse(std::string_view feature) const {
  throw Error(ErrorCode::kUnsupported, "{} is not supported", feature).at(span());
}

void TokenStream::refuse_any(std::initializer_list<std::string_view> keywords) const {
  if (is_any(keywords)) refuse(upper_case(peek().text));
}

void TokenStream::check_depth(std::size_t depth, const Token& token) const {
  if (depth <= kMaxNestingDepth) return;
  throw Error(ErrorCode::kLimitExceeded, "the statement exceeds the maximum nesting depth of {}", kMaxNestingDepth)
      .at(span_of(token));
}

TokenStream::Nesting::Nesting(TokenStream& tokens) : tokens_(tokens), deepest_outside_(tokens.deepest_) {
  check_stack_space();
  tokens.deepest_ = ++tokens.depth_;
  tokens.check_depth(tokens.depth_, tokens.peek());
}

TokenStream::Nesting::~Nesting() {
  --tokens_.depth_;
  tokens_.deepest_ = std::max(tokens_.deepest_, deepest_outside_);
}

}  // namespace tiercel::syntax
