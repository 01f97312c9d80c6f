#include "api/statements/statement_run.h"
#include "optimizer/optimizer.h"
#include "parser/statement.h"
#include "plan/timeline.h"

namespace tiercel {
namespace {

using Format = syntax::Statement::ExplainFormat;

PlanDescription explain(BoundExplain& explained, const StatementRun& statement) {
  if (auto* change = std::get_if<BoundChange>(&explained.subject))
    return explain(*change, explained.analyze, statement);
  if (auto* copy = std::get_if<BoundCopy>(&explained.subject)) return explain(*copy, explained.analyze, statement);
  auto* query = std::get_if<BoundQuery>(&explained.subject);
  QueryPlan& plan = query ? query->plan : *std::get<BoundDefinition>(explained.subject).rows;
  if (!explained.analyze) {
    optimize(plan, statement.scope->settings().optimizations, statement.scope->memory());
    return describe_plan(plan);
  }
  if (!query) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN ANALYZE of CREATE TABLE AS is not supported")
        .hint("analyze its SELECT alone");
  }
  Execution execution(statement.scope, std::move(plan), /*profiling=*/true);
  const PlanProfile profile = execution.executor().analyze();
  return describe_plan(execution.plan(), &profile);
}

std::string formatted(const PlanDescription& plan, const Timeline* timeline, Format format) {
  if (format == Format::kText) return plan_as_text(plan);
  return format == Format::kJson ? plan_as_json(plan, timeline) : plan_as_html(plan, timeline);
}

}  // namespace

Result run(BoundQuery& query, const StatementRun& statement) {
  auto execution = std::make_unique<Execution>(statement.scope, std::move(query.plan));
  if (query.draws_from_sequence) execution->executor().run_ahead();
  // So an aggregate checks its types as it computes, and only rows that stream need a pass of their own.
  if (statement.scope->guesses.is_pending()) execution->executor().start_streaming();
  return {statement.scope->database->memory(), std::move(execution)};
}

Result run(BoundExplain& explained, const Statement& written, const StatementRun& statement) {
  const Format format = written.tree->explain_format;
  std::optional<Timeline> timeline;
  if (explained.analyze && format != Format::kText) timeline.emplace();
  std::string text = formatted(explain(explained, statement), timeline ? &*timeline : nullptr, format);
  return {statement.scope->database->memory(),
          TIERCEL_RESULT_PLAN,
          plan_schema(),
          {Value::varchar(explained.analyze ? "analyzed_plan" : "physical_plan"), Value::varchar(std::move(text))}};
}

}  // namespace tiercel
