// Runs COPY ... TO.
#include "api/statements/statement_run.h"
#include "execution/write/file_sink.h"
#include "plan/explain.h"

namespace tiercel {
namespace {

std::uint64_t write_files(const CopyTarget& target, Execution& execution, const StatementRun& statement) {
  const SourceContext files = statement.bind_context().source_context();
  CopyOutput output(target, files);
  const std::unique_ptr<FileSink> sink =
      make_file_sink(target, execution.plan().result, output, files, execution.context());
  execution.executor().run(*sink);
  statement.confirm_types();
  output.finish();
  output.commit();
  return sink->row_count();
}

}  // namespace

Result run(BoundCopy& copy, const StatementRun& statement) {
  Execution execution(statement.scope, std::move(copy.rows));
  return statement.count(write_files(*copy.target, execution, statement));
}

PlanDescription explain(BoundCopy& copy, bool analyze, const StatementRun& statement) {
  Execution execution(statement.scope, std::move(copy.rows), analyze);
  Description step{"COPY_TO_FILE"};
  std::optional<PlanProfile> profile;
  if (analyze) {
    step.row_count = write_files(*copy.target, execution, statement);
    profile = execution.executor().take_profile();
  }
  step.add("Path", shown_path(copy.target->path));
  step.add("Format", std::string(copy.target->format->name));
  return describe_plan(execution.plan(), profile ? &*profile : nullptr, std::move(step));
}

}  // namespace tiercel
