#include "binder/environment.h"
#include "binder/declared_order.h"
#include "formats/type_widening.h"

namespace tiercel::binding {

StatementState::StatementState(const BindContext& context, std::size_t text_bytes)
    : context(context), max_node_count_(2'000'000 + 4 * text_bytes) {}

void StatementState::require_settled_types() const {
  if (context.guesses != nullptr) context.guesses->forbid();
}

void StatementState::count_nodes(std::size_t count) {
  node_count_ += count;
  if (node_count_ <= max_node_count_) return;
  throw Error(ErrorCode::kLimitExceeded, "the statement is too large once its aliases and views are expanded")
      .hint("compute repeated parts once, in a subquery or a table");
}

Located StatementState::find(EntryKind kind, const syntax::Path& path) const {
  return context.session.find(kind, texts_of(path), home());
}

QueryPlan finish_plan(Relation relation, StatementState& statement) {
  PlanPtr root = std::move(relation.plan);
  use_declared_order(root, statement);
  for (auto id = static_cast<std::uint32_t>(statement.shared_plans.size()); id-- > 0;) {
    if (!statement.shared_plans[id]) continue;
    root = make_plan(Share{id}, std::move(statement.shared_plans[id]), std::move(root));
  }
  return {std::move(statement.columns), std::move(root), std::move(relation.columns), std::move(relation.names)};
}

}  // namespace tiercel::binding
