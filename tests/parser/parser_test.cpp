#include "parser/parser.h"

#include <gtest/gtest.h>

#include <random>

#include "parser/lexer.h"
#include "parser/sql_text.h"

namespace tiercel {
namespace {

std::string reprint(std::string_view expression) { return to_sql(*syntax::parse_expression_text(expression)); }

Value literal(std::string_view text) { return syntax::parse_expression_text(text)->as<syntax::Literal>()->value; }

Error error_of(std::string_view sql) {
  try {
    parse(sql);
  } catch (const Error& error) {
    return error;
  }
  return Error(ErrorCode::kInternal, "it was accepted");
}

std::string_view marked(std::string_view sql) {
  const SourceSpan span = error_of(sql).span();
  return sql.substr(span.begin, span.end - span.begin);
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Parser, FollowsOperatorPrecedence) {
  EXPECT_EQ(reprint("1 + 2 * 3 - 4"), "((1 + (2 * 3)) - 4)");
  EXPECT_EQ(reprint("2 * 3 ** 2 ^ 4"), "(2 * ((3 ** 2) ^ 4))");
  EXPECT_EQ(reprint("-a ** 2"), "((-(a)) ** 2)");
  EXPECT_EQ(reprint("-a::INT"), "(-(CAST(a AS INTEGER)))");
  EXPECT_EQ(reprint("~1 + 2"), "(~((1 + 2)))");
  EXPECT_EQ(reprint("1 | 2 & 3 << 1 + 1"), "(((1 | 2) & 3) << (1 + 1))");
  EXPECT_EQ(reprint("a OR b AND NOT c = d"), "(a OR (b AND (NOT (c = d))))");
  EXPECT_EQ(reprint("a = b IS NULL"), "((a = b) IS NULL)");
  EXPECT_EQ(reprint("a BETWEEN 1 AND 2 AND b"), "((a BETWEEN 1 AND 2) AND b)");
  EXPECT_EQ(reprint("a = b IN (1)"), "(a = (b IN (1)))");
  EXPECT_EQ(reprint("a NOT LIKE b || c"), "(a !~~ (b || c))");
  EXPECT_EQ(reprint("a<-1"), "(a < -1)");
}

TEST(Parser, ReducesSpellingsAsDuckDbDoes) {
  EXPECT_EQ(reprint("COUNT(*) FILTER (a <> 1)"), "count_star() FILTER (WHERE (a != 1))");
  EXPECT_EQ(reprint("a IS NOT TRUE"), "(CAST(a AS BOOLEAN) IS DISTINCT FROM true)");
  EXPECT_EQ(reprint("a > ALL (SELECT 1)"), "(NOT (a <= ANY(SELECT 1)))");
  EXPECT_EQ(reprint("CASE a WHEN 1 THEN 2 END"), "CASE  WHEN ((a = 1)) THEN (2) ELSE NULL END");
  EXPECT_EQ(reprint("EXTRACT(year FROM d)"), "date_part('YEAR', d)");
  EXPECT_EQ(reprint("SUBSTRING(s FOR 2)"), "\"substring\"(s, 1, 2)");
  EXPECT_EQ(reprint("TRIM(LEADING 'a' FROM s)"), "ltrim(s, 'a')");
  EXPECT_EQ(reprint("POSITION('a' IN s)"), "\"position\"(s, 'a')");
  EXPECT_EQ(reprint("INTERVAL 3 DAYS"), "to_days(CAST(trunc(CAST(3 AS DOUBLE)) AS INTEGER))");
  EXPECT_EQ(reprint("t.\"b c\"::NUMERIC(10,2)"), "CAST(t.\"b c\" AS DECIMAL(10, 2))");
  EXPECT_EQ(reprint("s.upper()"), "s.upper()");
}

TEST(Parser, TellsQueriesFromExpressionsInParentheses) {
  EXPECT_EQ(reprint("((SELECT 1) + 1)"), "((SELECT 1) + 1)");
  EXPECT_EQ(reprint("((SELECT 1) UNION (SELECT 2))"), "((SELECT 1) UNION (SELECT 2))");
  EXPECT_EQ(reprint("(FROM ((SELECT 1) a JOIN b USING (x)))"),
            "(SELECT * FROM ((SELECT 1) AS a INNER JOIN b USING (x)))");
  EXPECT_EQ(reprint("(SELECT 1 UNION SELECT 2 INTERSECT SELECT 3)"),
            "((SELECT 1) UNION ((SELECT 2) INTERSECT (SELECT 3)))");
}

TEST(Parser, TypesNumbersByTheirDigits) {
  EXPECT_EQ(literal("2147483647").type(), TypeId::kInteger);
  EXPECT_EQ(literal("2147483648").type(), TypeId::kBigInt);
  EXPECT_EQ(literal("-2147483648").type(), TypeId::kInteger);
  EXPECT_EQ(literal("9223372036854775808").type(), TypeId::kHugeInt);
  EXPECT_EQ(literal(repeat("9", 40)).type(), TypeId::kDouble);
  EXPECT_EQ(literal("8_192"), Value::integral(TypeId::kInteger, 8192));
  EXPECT_EQ(literal("-012.50"), Value::integral(Type::decimal(5, 2), -1250));
  EXPECT_EQ(literal(".5"), Value::integral(Type::decimal(1, 1), 5));
  EXPECT_EQ(literal("1e3"), Value::floating(TypeId::kDouble, 1000));
  EXPECT_EQ(literal("0." + repeat("1", 38)).type(), TypeId::kDouble);
}

TEST(Parser, ReadsEveryFormOfString) {
  EXPECT_EQ(literal("'it''s \\n'").as_string(), "it's \\n");
  EXPECT_EQ(literal("E'a\\n\\'\\x41\\101'").as_string(), "a\n'AA");
  EXPECT_EQ(literal("$tag$a'$$b$tag$").as_string(), "a'$$b");
  EXPECT_EQ(literal("'a'\n  'b'").as_string(), "ab");
  EXPECT_EQ(literal("X'00fF'"), Value::blob(std::string("\0\xff", 2)));
  EXPECT_EQ(literal("/* a /* nested */ comment */\u00a0'x' -- end").as_string(), "x");
}

TEST(Parser, NumbersParameters) {
  using Names = std::vector<std::string>;
  const std::vector<Statement> statements = parse("SELECT ?, ?; SELECT $3, $1;; SELECT $b, $A, $b; SELECT 1");
  ASSERT_EQ(statements.size(), 4);
  EXPECT_EQ(statements[0].parameter_names, (Names{"1", "2"}));
  EXPECT_EQ(statements[1].parameter_names, (Names{"1", "2", "3"}));
  EXPECT_EQ(statements[2].parameter_names, (Names{"b", "a"}));
  EXPECT_EQ(statements[3].parameter_names, Names());
  EXPECT_EQ(error_of("SELECT $1, $a").code(), ErrorCode::kUnsupported);
  EXPECT_EQ(error_of("SELECT $0").code(), ErrorCode::kLimitExceeded);
  EXPECT_EQ(error_of("SELECT $99999999999999999999").code(), ErrorCode::kLimitExceeded);
}

TEST(Parser, SplitsScriptsOutsideQuotesAndComments) {
  const ScriptPieces pieces = split_script(" SELECT ';';; -- ;\nSELECT \";\" /* ; */; SELECT $$;");
  EXPECT_EQ(pieces.complete, (std::vector<std::string_view>{"SELECT ';'", "SELECT \";\" /* ; */"}));
  EXPECT_EQ(pieces.rest, "SELECT $$;");
  EXPECT_EQ(split_script("SELECT 1; -- done").rest, "");
  EXPECT_EQ(split_script("SELECT 1; /* not done").rest, "/* not done");
}

TEST(Parser, PointsAtTheMistake) {
  EXPECT_EQ(marked("SELECT 1 +* FROM t WHERE )"), ")");
  EXPECT_EQ(marked("SELECT a FORM t"), "FORM");
  EXPECT_EQ(error_of("SELECT a FORM t").hint(), "did you mean \"FROM\"?");
  EXPECT_EQ(error_of("SELEC 1").hint(), "did you mean \"SELECT\"?");
  EXPECT_EQ(marked("SELECT 1; SELECT 'abc"), "'abc");
  EXPECT_EQ(marked("SELECT 1::INTEGR"), "INTEGR");
  EXPECT_EQ(marked("VALUES (1), (2, 3)"), "(2, 3)");
  EXPECT_EQ(error_of("SELECT 1 +").span().begin, 10);
}

TEST(Parser, RefusesInvalidUtf8) {
  EXPECT_EQ(error_of("SELECT 'a\xff'").code(), ErrorCode::kSyntax);
  EXPECT_EQ(error_of("SELECT E'\\xff'").code(), ErrorCode::kSyntax);
}

TEST(Parser, LimitsNestingOfEveryKind) {
  const auto nest = [](std::string_view before, std::string_view inside, std::string_view after, int depth) {
    return repeat(before, depth) + std::string(inside) + repeat(after, depth);
  };
  const auto statements = [&](int depth) {
    return std::vector<std::string>{
        "SELECT " + nest("(", "1", ")", depth),
        "SELECT " + nest("NOT ", "true", "", depth),
        "SELECT " + nest("", "1", " + 1", depth),
        "SELECT " + nest("", "1", "::INT", depth),
        "SELECT " + nest("CASE WHEN true THEN ", "1", " END", depth),
        "SELECT " + nest("(", "1", repeat(" + 1", 29) + ")", depth / 30),
        nest("FROM (", "SELECT 1", ")", depth / 2),
        "FROM t" + repeat(" CROSS JOIN t", 2 * depth),
        "FROM t" + repeat(", t", 2 * depth),
        "SELECT 1" + repeat(" UNION SELECT 1 EXCEPT SELECT 1", depth / 2),
    };
  };
  for (const std::string& sql : statements(kMaxNestingDepth - 20)) EXPECT_NO_THROW(parse(sql)) << sql.substr(0, 40);
  for (const std::string& sql : statements(kMaxNestingDepth + 30)) {
    EXPECT_EQ(error_of(sql).code(), ErrorCode::kLimitExceeded) << sql.substr(0, 40);
  }
}

TEST(Parser, KeepsLongListsFlat) {
  constexpr int kLength = 20'000;
  EXPECT_EQ(syntax::parse_expression_text("a = 0" + repeat(" OR a = 1", kLength))->arguments.size(), kLength + 1);
  EXPECT_EQ(syntax::parse_expression_text("a IN (" + repeat("1, ", kLength) + ")")->arguments.size(), kLength + 1);
  const syntax::QueryPtr query = syntax::parse_query_text("FROM a, b" + repeat(" UNION ALL FROM a, b", kLength));
  EXPECT_EQ(std::get<syntax::SetOperation>(query->body).operands.size(), kLength + 1);
}

// Any text either parses or gives an error with a position inside it.
TEST(Parser, SurvivesShuffledTokens) {
  constexpr std::string_view kSeed =
      "WITH c(x) AS (VALUES (1, 'a'), (?, E'\\n')) SELECT DISTINCT t.* EXCLUDE (a), -1.5e3::DECIMAL(4, 2), #1, "
      "CASE x WHEN 1 THEN sum(y) FILTER (WHERE z) END, INTERVAL 1 DAY, TRIM(BOTH 'x' FROM s) FROM range(3, n := 1) t "
      "LEFT JOIN (c NATURAL JOIN d) ON x NOT BETWEEN 1 AND 2 WHERE a > ALL (SELECT 1) GROUP BY ALL UNION ALL (FROM u) "
      "ORDER BY 1 DESC NULLS LAST LIMIT 1; CREATE OR REPLACE TABLE t (a INT NOT NULL DEFAULT 1); "
      "EXPLAIN INSERT INTO t (a) VALUES (DEFAULT); DROP VIEW IF EXISTS \"v\"; SET x = 1";
  ASSERT_EQ(parse(kSeed).size(), 5);
  std::vector<std::string_view> seed;
  syntax::Lexer lexer(kSeed);
  for (syntax::Token token = lexer.next(); token.kind != syntax::TokenKind::kEnd; token = lexer.next())
    seed.push_back(token.text);

  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::vector<std::string_view> tokens = seed;
    for (int edit = 0; edit < 2; ++edit)
      tokens[random() % tokens.size()] = random() % 2 ? "" : seed[random() % seed.size()];
    std::string sql;
    for (const std::string_view token : tokens) sql += std::string(token) + " ";
    if (round % 2 == 0) sql.resize(1 + random() % sql.size());
    try {
      parse(sql);
    } catch (const Error& error) {
      ASSERT_NE(error.code(), ErrorCode::kInternal) << sql;
      ASSERT_TRUE(error.span().known() && error.span().end <= sql.size()) << sql;
    }
  }
}

}  // namespace
}  // namespace tiercel
