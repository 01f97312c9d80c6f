// CREATE SECRET and DROP SECRET.
#include "parser/secrets.h"

#include <utility>

#include "common/credentials.h"
#include "common/function_ref.h"
#include "parser/definition_grammar.h"

namespace tiercel {
namespace syntax {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(texts, [&](std::string_view text) { return equal_ignoring_case(token.text, text); });
}

// Follows one statement, to tell when the values of a secret begin.
class SecretWatch {
 public:
  bool must_hide(const Token& token) {
    const bool is_quoted = token.kind == TokenKind::kString || token.kind == TokenKind::kUnclosed;
    const Token before = std::exchange(previous_, token);
    if (is_quoted && is_one_of(before, {"secret", "key_id", "session_token", "bearer_token"})) in_secret_ = true;
    if (in_secret_) {
      const bool names_option = token.kind == TokenKind::kWord && is_one_of(before, {"(", ","});
      return token.kind != TokenKind::kSymbol && !names_option && !is_one_of(before, {"type", "provider"});
    }
    if (is_one_of(token, {"s3_access_key_id", "s3_secret_access_key", "s3_session_token"})) in_secret_ = true;
    if (in_opening_ && !before.text.empty()) {
      in_secret_ = in_secret_ || (is_one_of(token, {"secret"}) && !is_one_of(before, {"select", "from", "drop"}));
      in_opening_ = is_one_of(token, {"or", "replace", "temp", "temporary", "persistent"});
    }
    return false;
  }

  bool in_secret() const { return in_secret_; }

 private:
  Token previous_;
  bool in_opening_ = true;
  bool in_secret_ = false;
};

std::string parse_text(Parser& parser) {
  if (parser.peek().kind == TokenKind::kString) return parser.take_string();
  if (parser.peek().kind == TokenKind::kNumber) return std::string(parser.advance().text);
  return parser.expect_label("text in single quotes").text;
}

void parse_items(Parser& parser, std::string_view closing, FunctionRef<void()> parse_item) {
  while (!parser.accept(closing)) {
    parse_item();
    if (!parser.accept(",")) return parser.expect(closing);
  }
}

CreateSecret::Option parse_option(Parser& parser) {
  CreateSecret::Option option{ascii_lower(parser.expect_label("an option").text)};
  const auto parse_value = [&] { option.values.push_back(parse_text(parser)); };
  if (parser.accept({"map", "{"}) || parser.accept("{")) {
    parse_items(parser, "}", [&] {
      option.keys.push_back(parse_text(parser));
      parser.expect(":");
      parse_value();
    });
  } else if (parser.accept("[")) {
    parse_items(parser, "]", parse_value);
  } else if (parser.accept("(")) {
    parse_items(parser, ")", parse_value);
  } else {
    parse_value();
  }
  return option;
}

CreateSecret parse_create_secret(Parser& parser, bool or_replace) {
  CreateSecret create{.or_replace = or_replace, .if_not_exists = !or_replace && parser.accept({"if", "not", "exists"})};
  if (parser.is_name()) create.name = ascii_lower(parser.take_name().text);
  if (parser.is("in")) parser.refuse("a storage for secrets");
  parser.expect("(");
  parse_items(parser, ")", [&] { create.options.push_back(parse_option(parser)); });
  return create;
}

}  // namespace

std::optional<Control> accept_secret(Parser& parser) {
  const bool creates = parser.is("create");
  const bool or_replace = creates && parser.is("or", 1) && parser.is("replace", 2);
  std::size_t ahead = or_replace ? 3 : 1;
  if (parser.is_any({"temp", "temporary", "persistent"}, ahead)) ++ahead;
  if ((!creates && !parser.is("drop")) || !parser.is("secret", ahead)) return std::nullopt;
  while (!parser.accept("secret")) {
    if (parser.is("persistent")) parser.refuse("PERSISTENT SECRET");
    parser.advance();
  }
  if (creates) return parse_create_secret(parser, or_replace);
  const bool if_exists = parser.accept({"if", "exists"});
  return DropSecret{ascii_lower(parser.expect_name("the name of a secret").text), if_exists};
}

}  // namespace syntax

std::string hide_credentials_in_sql(std::string_view sql) {
  std::string shown = hide_credentials(sql);
  syntax::Lexer lexer(sql);
  syntax::SecretWatch watch;
  std::size_t end = 0;
  const auto hide = [&](std::size_t from, std::size_t to) {
    std::replace_if(&shown[from], &shown[to], [](char c) { return c != '\n' && c != ' '; }, '*');
  };
  for (syntax::Token token = lexer.next(); token.kind != syntax::TokenKind::kEnd; token = lexer.next()) {
    const auto begin = static_cast<std::size_t>(token.text.data() - sql.data());
    if (watch.in_secret()) hide(end, begin);  // Comments.
    end = begin + token.text.size();
    if (token.text == ";") {
      watch = {};
    } else if (watch.must_hide(token)) {
      hide(begin, end);
    }
  }
  if (watch.in_secret()) hide(end, sql.size());
  return shown;
}

// A pattern that looks for "password=" in a log is none.
bool embeds_credentials(std::string_view sql) {
  const auto is_address_with_credentials = [](std::string_view text) {
    constexpr std::string_view kMarks[] = {"://", "host=", "dbname=", "user="};
    return std::ranges::any_of(kMarks, [&](std::string_view mark) { return text.find(mark) != text.npos; }) &&
           holds_credentials(text);
  };
  syntax::Lexer lexer(sql);
  const char* begin = sql.data();
  for (syntax::Token token = lexer.next(); token.kind != syntax::TokenKind::kEnd; token = lexer.next()) {
    const char* end = token.text.data() + token.text.size();
    if (is_address_with_credentials({std::exchange(begin, end), end})) return true;
  }
  return is_address_with_credentials({begin, sql.data() + sql.size()});
}

void throw_view_has_credentials(const std::string& view_name) {
  throw Error(ErrorCode::kPermission, "the view \"{}\" would store a password or a signed URL in the database",
              view_name)
      .hint("make it TEMPORARY, or use CREATE SECRET for a URL and a password file for PostgreSQL");
}

}  // namespace tiercel
