#include "api/narrow/plan_cache.h"

#include "api/statements/statement_run.h"
#include "api/upkeep/upkeep.h"
#include "binder/environment.h"
#include "binder/table_rules.h"

namespace tiercel {

PlanCache::PlanCache(Connection& connection, Statement statement)
    : connection_(connection), statement_(std::move(statement)), shape_(narrow_shape_of(statement_)) {}

std::optional<Result> PlanCache::try_run(std::span<const Value> parameters) {
  if (!shape_ || !std::exchange(has_run_, true)) return std::nullopt;
  Session& session = connection_.session();
  const ConfigurationPtr configuration = connection_.database()->configuration();
  const InterruptFlag interrupted = connection_.lowered_flag();
  const WriteContext write = configuration->write_context(*interrupted);
  std::optional<Result> result;
  try {
    interrupted->watch([&] {
      session.check_usable();
      Transaction* transaction = binding::with_position(shape_->table_span, [&] {
        Transaction* unchanged = revalidate(configuration, write);
        return unchanged != nullptr ? unchanged : rebuild(configuration, interrupted, write);
      });
      if (transaction == nullptr || !plan_) return;
      result = plan_->run(*transaction, parameters);
      if (!result) return;
      session.finish_statement(write);
      merge_after_commit(connection_.database(), session, interrupted);
    });
    return result;
  } catch (...) {
    session.fail_statement();
    throw;
  }
}

Transaction* PlanCache::revalidate(const ConfigurationPtr& configuration, const WriteContext& write) {
  Session& session = connection_.session();
  const bool same_settings = !configuration_.owner_before(configuration) && !configuration.owner_before(configuration_);
  if (!same_settings || naming_version_ != session.naming_version()) return nullptr;
  Transaction* transaction = check_definitions();
  // Becoming the writer may bring in what another process has committed.
  if (transaction != nullptr && shape_->is_insert && session.begin_writing(*transaction, write)) {
    return check_definitions();
  }
  return transaction;
}

Transaction* PlanCache::check_definitions() {
  Transaction* transaction = nullptr;
  for (const Watched& watched : watched_) {
    const std::shared_ptr<Store> store = watched.store.lock();
    if (!store) return nullptr;
    transaction = &connection_.session().transaction(store);
    if (transaction->view().definitions() != watched.definitions) return nullptr;
  }
  return transaction;
}

Transaction* PlanCache::rebuild(const ConfigurationPtr& configuration, const InterruptFlag& interrupted,
                                const WriteContext& write) {
  configuration_.reset();
  watched_.clear();
  plan_.reset();
  if (!configuration->settings.optimizations.enabled("narrow_plans")) return nullptr;
  Session& session = connection_.session();
  naming_version_ = session.naming_version();
  if (shape_->table.size() == 1 && session.host_tables().find(shape_->table[0]) != nullptr) return nullptr;
  Located table;
  try {
    table = shape_->is_insert ? session.find_for_writing(EntryKind::kTable, shape_->table, write)
                              : session.find(EntryKind::kTable, shape_->table);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnknownTable && error.code() != ErrorCode::kSyntax) throw;
  }
  if (!table) return nullptr;  // It may be a file.

  if (session.temporary_store()) watch(session.temporary_store());
  // The qualifier could come to name a schema there.
  if (shape_->table.size() == 2) watch(session.find_store(session.current_schema().database));
  watch(table.transaction->store());
  if (table.entry->kind == EntryKind::kTable) plan_ = make_plan(table, interrupted);
  configuration_ = configuration;
  return table.transaction;
}

void PlanCache::watch(const std::shared_ptr<Store>& store) {
  if (store) watched_.push_back({store, connection_.session().transaction(store).view().definitions()});
}

std::unique_ptr<NarrowPlan> PlanCache::make_plan(const Located& table, const InterruptFlag& interrupted) const {
  const auto scope = std::make_shared<const StatementScope>(connection_.database(), interrupted);
  const StatementRun running{scope, connection_.session(), scope->write_context()};
  const BindContext context = running.bind_context();
  try {
    if (!shape_->is_insert) {
      std::optional<BoundKeyLookup> lookup = bind_key_lookup(statement_, table, context);
      return lookup ? make_key_lookup(std::move(*lookup), table.entry->id, *scope->database) : nullptr;
    }
    const std::optional<BoundRowInsert> insert = bind_row_insert(statement_, table, context);
    if (!insert) return nullptr;
    return make_row_insert(*insert, bind_row_rules(table, context), *scope->database, scope->settings().optimizations);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kInterrupted) throw;
    return nullptr;  // The general path says what is wrong with the statement.
  }
}

}  // namespace tiercel
