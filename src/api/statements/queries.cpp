#include "api/statements/statement_run.h"
#include "optimizer/optimizer.h"
#include "plan/explain.h"

namespace tiercel {
namespace {

Result plan_text(std::string key, std::string text, const StatementScope& scope) {
  return {scope.database->memory(),
          TIERCEL_RESULT_PLAN,
          plan_schema(),
          {Value::varchar(std::move(key)), Value::varchar(std::move(text))}};
}

}  // namespace

Result run(BoundQuery& query, const StatementRun& statement) {
  auto execution = std::make_unique<Execution>(statement.scope, std::move(query.plan));
  if (query.draws_from_sequence) execution->executor().run_ahead();
  // So an aggregate checks its types as it computes, and only rows that stream need a pass of their own.
  if (statement.scope->guesses.is_pending()) execution->executor().start_streaming();
  return {statement.scope->database->memory(), std::move(execution)};
}

Result run(BoundExplain& explained, const StatementRun& statement) {
  const StatementScope& scope = *statement.scope;
  if (auto* change = std::get_if<BoundChange>(&explained.subject)) {
    const std::string text = explain(*change, explained.analyze, statement);
    return plan_text(explained.analyze ? "analyzed_plan" : "physical_plan", text, scope);
  }
  if (auto* copy = std::get_if<BoundCopy>(&explained.subject)) {
    const std::string text = explain(*copy, explained.analyze, statement);
    return plan_text(explained.analyze ? "analyzed_plan" : "physical_plan", text, scope);
  }
  auto* query = std::get_if<BoundQuery>(&explained.subject);
  QueryPlan& plan = query ? query->plan : *std::get<BoundDefinition>(explained.subject).rows;
  if (!explained.analyze) {
    optimize(plan, scope.settings().optimizations, scope.memory());
    return plan_text("physical_plan", explain(plan), scope);
  }
  if (!query) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN ANALYZE of CREATE TABLE AS is not supported")
        .hint("analyze its SELECT alone");
  }
  Execution execution(statement.scope, std::move(plan), /*profiling=*/true);
  const PlanProfile profile = execution.executor().analyze();
  return plan_text("analyzed_plan", explain(execution.plan(), &profile), scope);
}

}  // namespace tiercel
