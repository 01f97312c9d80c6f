// Runs INSERT, UPDATE, DELETE and MERGE. Their queries run to the end before any table changes.
#include <algorithm>

#include "api/statements/statement_run.h"
#include "binder/table_rules.h"
#include "catalog/row_runs.h"
#include "execution/write/change_applier.h"
#include "execution/write/change_sinks.h"
#include "execution/write/conflicts.h"
#include "plan/explain_change.h"
#include "plan/supplied_rows.h"

namespace tiercel {
namespace {

class ChangeRun {
 public:
  ChangeRun(const Located& target, QueryPlan rows, const StatementRun& statement, bool profiling = false)
      : target_(target),
        statement_(statement),
        rules_(bind_rules(target.entry)),
        execution_(statement.scope, std::move(rows), profiling),
        applier_(
            *target.transaction, [this](const EntryPtr& table) { return bind_rules(table); }, context()),
        arena_(statement.scope->memory()) {}

  // The rows are supplied to RETURNING, and last as long as this.
  void run(ChangePlan& plan) {
    if (plan.returning) changed_ = plan.returning->input.get();
    std::visit([&](auto& action) { apply(action); }, plan.action);
    applier_.check_keys();
  }

  void load() {
    const std::unique_ptr<TableWriter> writer = make_writer(FewRows::kEncode);
    execution_.executor().run(*writer);
    append(*writer);
    applier_.check_keys();
  }

  std::uint64_t row_count() const { return row_count_; }
  Execution& execution() { return execution_; }

 private:
  QueryContext& context() { return execution_.context(); }
  EntryId table_id() const { return target_.entry->id; }
  TablePtr table() const { return target_.transaction->view().table(table_id()); }

  RowRules bind_rules(const EntryPtr& table) const {
    return bind_row_rules({target_.transaction, table}, statement_.bind_context());
  }

  std::unique_ptr<TableWriter> make_writer(FewRows few_rows) {
    return make_table_writer(rules_, few_rows, target_.transaction->store()->context(), context());
  }

  void apply(InsertRows& insert) {
    const std::unique_ptr<TableWriter> writer = make_writer(FewRows::kKeepPlain);
    if (insert.on_conflict) {
      ConflictRule& rule = *insert.on_conflict;
      ConflictSorter sorter(target_.entry->table, table(), rule, *writer, context());
      execution_.executor().run(sorter);
      if (rule.update_query) {
        Execution update(statement_.scope, std::move(rule.update_query->rows));
        update_from(update, rule.update);
      }
    } else {
      execution_.executor().run(*writer);
    }
    append(*writer);
  }

  void apply(const UpdateRows& update) { update_from(execution_, update); }

  void apply(const DeleteRows& removal) {
    if (removal.every_row && context().optimizations.enabled("truncation")) {
      remove(all_row_ids(*table()));
      return;
    }
    RowIdCollector collector(context().memory);
    execution_.executor().run(collector);
    remove(std::move(collector.rows()));
  }

  void apply(const MergeRows& merge) {
    const std::unique_ptr<TableWriter> writer = make_writer(FewRows::kKeepPlain);
    RowIdCollector deletes(context().memory);
    std::optional<UpdateCollector> updates;
    const auto sink_of = [&](RowAction action, std::size_t first_column) -> Sink& {
      if (action == RowAction::kInsert) return *writer;
      if (action == RowAction::kDelete) return deletes;
      const auto columns = std::span(execution_.plan().result).subspan(first_column, 1 + merge.update.columns.size());
      return updates.emplace(ColumnList(columns.begin(), columns.end()), context());
    };
    execution_.executor().run(*make_merge_router(merge, sink_of, context().memory));

    const auto is_deleted = [&](RowId row) { return deletes.rows().contains(row); };
    if (deletes.met_repeats() ||
        (updates && (updates->met_repeats() || std::ranges::any_of(updates->rows(), is_deleted)))) {
      throw Error(ErrorCode::kCardinality, "MERGE cannot change the same row of \"{}\" twice", target_.entry->name)
          .hint("several rows of the source match it; remove the duplicates from the source");
    }
    if (updates) update(*updates, merge.update);
    remove(std::move(deletes.rows()));
    append(*writer);
  }

  void update_from(Execution& execution, const UpdateRows& action) {
    UpdateCollector collector(execution.plan().result, execution.context());
    execution.executor().run(collector);
    update(collector, action);
  }

  void update(const UpdateCollector& collector, const UpdateRows& action) {
    applier_.update(rules_, collector.rows(), action.columns, collector.values());
    row_count_ += collector.rows().size();
    if (changed_ != nullptr) supply("UPDATE", collector.rows());
  }

  void remove(RowIdSet rows) {
    row_count_ += rows.size();
    if (changed_ != nullptr) rows.for_each_run(kBatchRows, [&](std::span<const RowId> run) { supply("DELETE", run); });
    applier_.remove(table_id(), std::move(rows));
  }

  void append(TableWriter& writer) {
    const RowId first_new_row = table()->next_row_id();
    applier_.append(table_id(), writer);
    row_count_ += writer.row_count();
    if (changed_ == nullptr) return;
    visit_runs(*table(), first_new_row, context().memory, nullptr,
               [&](std::span<const RowId> run, Arena&, std::size_t) { supply("INSERT", run); });
  }

  // RETURNING sees the rows as the table has them now.
  void supply(std::string verb, std::span<const RowId> rows) {
    Vector* action = arena_.allocate<Vector>(1);
    *action = constant_vector(Value::varchar(std::move(verb)), arena_);
    const std::span<RowId> copy(arena_.allocate<RowId>(rows.size()), rows.size());
    std::ranges::copy(rows, copy.begin());
    for (std::size_t first = 0; first < copy.size(); first += kBatchRows) {
      changed_->add({table(), copy.subspan(first, std::min(kBatchRows, copy.size() - first)), {action, 1}});
    }
  }

  const Located& target_;
  const StatementRun& statement_;
  RowRules rules_;
  Execution execution_;
  ChangeApplier applier_;
  Arena arena_;
  SuppliedRows* changed_ = nullptr;
  std::uint64_t row_count_ = 0;
};

// Before the commit, so that an error in RETURNING undoes the statement.
std::unique_ptr<Execution> compute_returning(ChangePlan& plan, const StatementRun& statement) {
  if (!plan.returning) return nullptr;
  auto returning = std::make_unique<Execution>(statement.scope, std::move(plan.returning->rows));
  returning->executor().run_ahead();
  return returning;
}

}  // namespace

std::uint64_t insert_rows(const Located& target, QueryPlan rows, const StatementRun& statement) {
  ChangeRun change(target, std::move(rows), statement);
  change.load();
  return change.row_count();
}

Result run(BoundChange& bound, const StatementRun& statement) {
  ChangeRun change(bound.target, std::move(bound.plan.rows), statement);
  change.run(bound.plan);
  std::unique_ptr<Execution> returning = compute_returning(bound.plan, statement);
  if (!returning) return statement.count(change.row_count());
  return {statement.scope->database->memory(), std::move(returning)};
}

std::string explain(BoundChange& bound, bool analyze, const StatementRun& statement) {
  ChangeRun change(bound.target, std::move(bound.plan.rows), statement, analyze);
  Execution& execution = change.execution();
  if (!analyze) return explain_change(bound.plan, *bound.target.entry, execution.plan());
  change.run(bound.plan);
  compute_returning(bound.plan, statement);
  const PlanProfile profile = execution.executor().take_profile();
  return explain_change(bound.plan, *bound.target.entry, execution.plan(), &profile, change.row_count());
}

}  // namespace tiercel
