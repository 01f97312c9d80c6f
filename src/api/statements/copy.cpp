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

std::string explain(BoundCopy& copy, bool analyze, const StatementRun& statement) {
  Execution execution(statement.scope, std::move(copy.rows), analyze);
  std::string text = "COPY_TO_FILE";
  std::optional<PlanProfile> profile;
  if (analyze) {
    text += fmt::format("  ({} rows)", write_files(*copy.target, execution, statement));
    profile = execution.executor().take_profile();
  }
  text += fmt::format("\n│  Path: {}\n│  Format: {}\n", shown_path(copy.target->path), copy.target->format->name);
  return text + explain_as_input(execution.plan(), profile ? &*profile : nullptr);
}

}  // namespace tiercel
