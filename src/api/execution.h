// One execution of one statement, and everything that must stay alive for it.
#pragma once

#include <memory>

#include "api/database.h"
#include "api/interrupter.h"
#include "binder/settings_reader.h"
#include "execution/backend.h"
#include "execution/executor.h"
#include "formats/type_widening.h"

namespace tiercel {

class FunctionRegistry;

// The database as one statement sees it. It outlives whatever is bound against it.
struct StatementScope final : SettingsReader {
  StatementScope(std::shared_ptr<Database> database, InterruptFlag interrupted);
  StatementScope(const StatementScope&) = delete;
  StatementScope& operator=(const StatementScope&) = delete;
  // Gives the memory that the statement has freed back to the system.
  ~StatementScope();

  const Settings& settings() const { return configuration->settings; }
  std::vector<std::string_view> setting_names() const override;
  Value setting_value(std::string_view name) const override { return find_setting(name).value(settings()); }
  std::vector<GpuStatus> gpu_devices() const override { return database->accelerator().status(); }
  bool is_optimization_enabled(std::string_view name) const override { return settings().optimizations.enabled(name); }
  std::vector<SecretSummary> secrets() const override;
  MemoryPool& memory() const { return *database->memory(); }
  WriteContext write_context() const { return configuration->write_context(*interrupted); }

  std::shared_ptr<Database> database;
  InterruptFlag interrupted;
  std::shared_ptr<const Configuration> configuration;
  mutable TypeGuesses guesses;
  mutable bool reads_row_ids = false;  // Of a stored table.
  std::shared_ptr<Spool> spool;
  std::shared_ptr<const FunctionRegistry> host_registry;  // With the host's functions, if there are any.
};

class Execution {
 public:
  // Optimizes the plan, and runs nothing yet.
  Execution(std::shared_ptr<const StatementScope> scope, QueryPlan plan, bool profiling = false);

  const QueryPlan& plan() const { return plan_; }
  const InterruptFlag& interrupted() const { return scope_->interrupted; }
  QueryContext& context() { return context_; }
  Executor& executor() { return executor_; }

 private:
  // Each member refers to those before it.
  std::shared_ptr<const StatementScope> scope_;
  QueryPlan plan_;
  Spilling spilling_;
  QueryContext context_;
  std::unique_ptr<Backend> backend_;
  Executor executor_;
};

}  // namespace tiercel
