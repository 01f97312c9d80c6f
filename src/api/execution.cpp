#include "api/execution.h"

#include <algorithm>

#include "api/host/host_functions.h"
#include "gpu/backend.h"
#include "optimizer/optimizer.h"
#include "storage/stored_table_source.h"

namespace tiercel {
namespace {

void note_scans(const PlanNode& root, const StatementScope& scope) {
  for (std::vector<const PlanNode*> pending = {&root}; !pending.empty();) {
    const PlanNode& node = *pending.back();
    pending.pop_back();
    for (const PlanPtr& input : node.inputs) pending.push_back(input.get());
    if (const auto* scan = node.as<Scan>()) {
      std::vector<std::size_t> columns;
      for (const ScanColumn& column : scan->columns) columns.push_back(column.source_index);
      scope.reads_row_ids |= std::ranges::count(columns, scan->source->schema().size() - 1) != 0 &&
                             dynamic_cast<const StoredTableSource*>(scan->source.get()) != nullptr;
      if (scope.guesses.is_pending()) scope.guesses.expect_scan(*scan->source, std::move(columns));
    }
  }
}

QueryPlan optimized(QueryPlan plan, const StatementScope& scope) {
  optimize(plan, scope.settings().optimizations, scope.memory());
  note_scans(*plan.root, scope);
  return plan;
}

}  // namespace

StatementScope::StatementScope(std::shared_ptr<Database> database, InterruptFlag interrupted)
    : database(std::move(database)),
      interrupted(std::move(interrupted)),
      configuration(this->database->configuration()),
      spool(std::make_shared<Spool>(
          settings().spill.temp.directory, &this->database->kept_input(),
          SpoolLimit{settings().spill.temp.max_bytes, &this->database->spill_totals().temp_bytes})) {
  if (configuration->host_functions) host_registry = make_statement_registry(configuration->host_functions);
}

StatementScope::~StatementScope() {
  database->accelerator().trim();
  memory().trim();
}

std::vector<std::string_view> StatementScope::setting_names() const {
  std::vector<std::string_view> names;
  for (const Setting& setting : all_settings()) names.push_back(setting.name);
  return names;
}

Execution::Execution(std::shared_ptr<const StatementScope> scope, QueryPlan plan, bool profiling)
    : scope_(std::move(scope)),
      plan_(optimized(std::move(plan), *scope_)),
      spilling_(scope_->database->spill_totals(), scope_->settings().spill),
      context_{.columns = plan_.columns,
               .memory = scope_->memory(),
               .scheduler = *scope_->configuration->scheduler,
               .optimizations = scope_->settings().optimizations,
               .interrupted = *scope_->interrupted,
               .spilling = scope_->settings().spill.temp.directory.empty() ? nullptr : &spilling_},
      backend_(gpu::make_backend(plan_, context_, scope_->database->accelerator(), scope_->settings().gpu_mode)),
      executor_(plan_, context_, profiling, backend_.get()) {
  executor_.report_to(scope_->interrupted->progress());
}

}  // namespace tiercel
