// The parser's view of the text: a cursor over its tokens, syntax errors, and the limit on nesting.
// Keywords and symbols are asked for by their text, in lower case.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "common/ascii.h"
#include "parser/lexer.h"
#include "parser/syntax.h"

namespace tiercel::syntax {

class TokenStream {
 public:
  // Throws on invalid UTF-8, on a string or comment that is not closed, and on parentheses that nest too deeply.
  explicit TokenStream(std::string_view sql);

  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(position_ + ahead, tokens_.size() - 1)]; }
  const Token& advance();
  bool at_end() const { return peek().kind == TokenKind::kEnd; }

  bool is(std::string_view text, std::size_t ahead = 0) const { return equal_ignoring_case(peek(ahead).text, text); }
  bool is_any(std::initializer_list<std::string_view> texts, std::size_t ahead = 0) const;
  bool accept(std::string_view text);
  // Takes all of the words or none.
  bool accept(std::initializer_list<std::string_view> words);
  void expect(std::string_view text);

  // A name of a table or a column, so no reserved word.
  bool is_name(std::size_t ahead = 0) const;
  // Any word, as after AS or a dot.
  bool is_label(std::size_t ahead = 0) const;
  Name expect_name(std::string_view what);
  Name expect_label(std::string_view what);
  // Takes a word, a quoted name or a string.
  Name take_name();
  // Takes a string and those that continue it on later lines.
  std::string take_string();

  // How far ahead the token after the matching ")" is, for the "(" that is `ahead`.
  std::size_t after_parentheses(std::size_t ahead) const;

  // Byte positions: of the next token, and from `begin` through the last token taken.
  SourceSpan span() const { return span_of(peek()); }
  std::uint32_t begin() const { return span().begin; }
  SourceSpan span_from(std::uint32_t begin) const { return {begin, span_of(tokens_[position_ - 1]).end}; }
  std::string_view text_from(std::uint32_t begin) const { return sql_.substr(begin, span_from(begin).end - begin); }

  // A syntax error at the next token.
  [[noreturn]] void fail(std::string_view expected) const;
  // Says that Tiercel lacks a feature of the dialect that starts at the next token.
  [[noreturn]] void refuse(std::string_view feature) const;
  // The same for any of these keywords, if one comes next.
  void refuse_any(std::initializer_list<std::string_view> keywords) const;

  // One level of the tree, for as long as it is being parsed.
  class Nesting {
   public:
    explicit Nesting(TokenStream& tokens);
    ~Nesting();
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    TokenStream& tokens_;
    int deepest_outside_;
  };
  // All that the innermost Nesting has parsed becomes the child of a new node, as a + b does in a + b + c.
  void push_down() { check_depth(++deepest_, peek()); }

 private:
  SourceSpan span_of(const Token& token) const;
  void tokenize();
  void check_depth(std::size_t depth, const Token& token) const;

  std::string_view sql_;
  std::vector<Token> tokens_;           // Ends with kEnd.
  std::vector<std::uint32_t> closing_;  // For each "(", the index of its ")", or 0.
  std::size_t position_ = 0;
  int depth_ = 0;
  int deepest_ = 0;  // Within the innermost Nesting.
};

}  // namespace tiercel::syntax
