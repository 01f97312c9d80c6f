#include "api/execution.h"

#include "gpu/backend.h"
#include "optimizer/optimizer.h"

namespace tiercel {
namespace {

QueryPlan optimized(QueryPlan plan, const StatementScope& scope) {
  optimize(plan, scope.settings().optimizations, scope.memory());
  return plan;
}

}  // namespace

StatementScope::StatementScope(std::shared_ptr<Database> database, InterruptFlag interrupted)
    : database(std::move(database)),
      interrupted(std::move(interrupted)),
      configuration(this->database->configuration()) {}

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
      context_{.columns = plan_.columns,
               .memory = scope_->memory(),
               .scheduler = *scope_->configuration->scheduler,
               .optimizations = scope_->settings().optimizations,
               .interrupted = *scope_->interrupted},
      backend_(gpu::make_backend(plan_, context_, scope_->database->accelerator(), scope_->settings().gpu_mode)),
      executor_(plan_, context_, profiling, backend_.get()) {}

}  // namespace tiercel
