#include "parser/syntax.h"

// Out of line, so that the code that builds and destroys the variants is compiled once.
namespace tiercel::syntax {

Expression::Expression(Node node, ExpressionList arguments, SourceSpan span)
    : node(std::move(node)), arguments(std::move(arguments)), span(span) {}
Expression::~Expression() = default;

Table::Table(Node node, SourceSpan span) : node(std::move(node)), span(span) {}
Table::~Table() = default;

Query::Query(Body body, SourceSpan span) : body(std::move(body)), span(span) {}
Query::~Query() = default;

std::vector<std::string> texts_of(const Path& path) {
  std::vector<std::string> texts;
  for (const Name& part : path.parts) texts.push_back(part.text);
  return texts;
}

}  // namespace tiercel::syntax
