#include "api/statements/statement_run.h"
#include "optimizer/optimizer.h"
#include "plan/explain.h"

namespace tiercel {
namespace {

QueryPlan& plan_of(BoundQuery& query) { return query.plan; }
QueryPlan& plan_of(BoundDefinition& create) { return *create.rows; }
QueryPlan& plan_of(BoundInsert& insert) { return insert.rows; }

Result plan_text(std::string key, std::string text, const StatementScope& scope) {
  return {scope.database->memory(),
          TIERCEL_RESULT_PLAN,
          {{"explain_key", TypeId::kVarchar}, {"explain_value", TypeId::kVarchar}},
          {Value::varchar(std::move(key)), Value::varchar(std::move(text))}};
}

}  // namespace

Result run(BoundQuery& query, const StatementRun& statement) {
  return {statement.scope->database->memory(), std::make_unique<Execution>(statement.scope, std::move(query.plan))};
}

Result run(BoundExplain& explained, const StatementRun& statement) {
  const StatementScope& scope = *statement.scope;
  QueryPlan& plan = std::visit([](auto& subject) -> QueryPlan& { return plan_of(subject); }, explained.subject);
  if (!explained.analyze) {
    optimize(plan, scope.settings().optimizations, scope.memory());
    return plan_text("physical_plan", explain(plan), scope);
  }
  if (!std::holds_alternative<BoundQuery>(explained.subject)) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN ANALYZE of a statement that writes is not supported")
        .hint("analyze its SELECT alone");
  }
  Execution execution(statement.scope, std::move(plan), /*profiling=*/true);
  const PlanProfile profile = execution.executor().analyze();
  return plan_text("analyzed_plan", explain(execution.plan(), &profile), scope);
}

}  // namespace tiercel
