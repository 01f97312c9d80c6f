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

}  // namespace tiercel::syntax
