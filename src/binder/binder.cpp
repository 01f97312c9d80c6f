#include "binder/binder.h"

#include "binder/definitions.h"
#include "binder/expression_binder.h"
#include "binder/insert.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel {
namespace binding {

static BoundQuery bind_statement(const syntax::QueryStatement& query, StatementState& statement) {
  return {finish_plan(bind_query(*query.query, {&statement}), statement)};
}

static BoundSet bind_statement(const syntax::Set& set, StatementState& statement) {
  BoundSet bound{ascii_lower(set.name.text), set.name.span};
  if (set.value) {
    bound.value = evaluate_option(*set.value, {&statement}, "SET");
    bound.value_span = set.value->span;
  }
  return bound;
}

static BoundCheckpoint bind_statement(const syntax::Checkpoint&, StatementState&) { return {}; }

}  // namespace binding

BoundStatement bind(const Statement& statement, const BindContext& context) {
  using Explain = syntax::Statement::Explain;
  const Explain explain = statement.tree->explain;
  binding::StatementState state(context, statement.span.end - statement.span.begin);
  const auto bind_node = [&](const auto& node) -> BoundStatement {
    auto bound = binding::bind_statement(node, state);
    if constexpr (std::is_constructible_v<decltype(BoundExplain::subject), decltype(bound)>) {
      if (explain != Explain::kNo) return BoundExplain{std::move(bound), explain == Explain::kAnalyze};
    }
    return bound;
  };
  return binding::with_position(statement.span, [&] { return std::visit(bind_node, statement.tree->node); });
}

}  // namespace tiercel
