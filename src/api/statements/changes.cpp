// Runs INSERT, UPDATE, DELETE and MERGE. Their queries run to the end before any table changes.
#include <algorithm>
#include <numeric>

#include "api/statements/statement_run.h"
#include "api/upkeep/sorted_write.h"
#include "binder/table_rules.h"
#include "catalog/row_runs.h"
#include "execution/write/change_applier.h"
#include "execution/write/change_sinks.h"
#include "execution/write/conflicts.h"
#include "plan/explain_change.h"
#include "plan/supplied_rows.h"

namespace tiercel {
namespace {

// Whether all that its query yields is appended.
bool only_appends(const ChangePlan& plan) {
  const auto* insert = std::get_if<InsertRows>(&plan.action);
  return insert != nullptr && !insert->on_conflict;
}

class ChangeRun {
 public:
  ChangeRun(const Located& target, QueryPlan rows, bool only_appends, const StatementRun& statement,
            bool profiling = false)
      : target_(target),
        statement_(statement),
        rules_(bind_rules(target.entry)),
        arrival_(choose_arrival(rows, only_appends, rules_, storage(), *statement.scope)),
        execution_(statement.scope, in_order_of_arrival(std::move(rows)), profiling),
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
  const TableDefinition& definition() const { return target_.entry->table; }
  const StorageContext& storage() const { return target_.transaction->store()->context(); }
  TablePtr table() const { return target_.transaction->view().table(table_id()); }

  RowRules bind_rules(const EntryPtr& table) const {
    return bind_row_rules({target_.transaction, table}, statement_.bind_context());
  }

  QueryPlan in_order_of_arrival(QueryPlan rows) const {
    if (arrival_ == Arrival::kSorted) add_sort(rows, rules_);
    return rows;
  }

  std::unique_ptr<TableWriter> make_writer(FewRows few_rows) {
    return make_table_writer(rules_, few_rows, arrival_, storage(), context());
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
    // A cascade that comes back to this table must find its rows under the ids that they had.
    const bool may_move =
        deletes.rows().empty() || std::ranges::count(definition().keys, KeyKind::kForeign, &KeyDefinition::kind) == 0;
    if (updates) update(*updates, merge.update, may_move);
    remove(std::move(deletes.rows()));
    append(*writer);
  }

  void update_from(Execution& execution, const UpdateRows& action) {
    UpdateCollector collector(execution.plan().result, execution.context());
    execution.executor().run(collector);
    update(collector, action);
  }

  void update(const UpdateCollector& collector, const UpdateRows& action, bool may_move = true) {
    const auto is_sort_column = [&](std::size_t column) {
      return definition().order.has_column(definition().columns[column].id);
    };
    if (may_move && std::ranges::any_of(action.columns, is_sort_column)) return move_rows(collector, action);
    applier_.update(rules_, collector.rows(), action.columns, collector.values());
    row_count_ += collector.rows().size();
    if (changed_ != nullptr) supply("UPDATE", collector.rows());
  }

  // A new sort key in place would widen the bounds of a whole row group, so its row is inserted again instead.
  void move_rows(const UpdateCollector& collector, const UpdateRows& action) {
    const std::span<const RowId> rows = collector.rows();
    if (rows.empty()) return;
    std::vector<std::size_t> positions(definition().columns.size());
    std::iota(positions.begin(), positions.end(), 0);
    Schema new_values;
    for (const std::size_t column : action.columns) {
      new_values.push_back({definition().columns[column].name, definition().columns[column].type});
      positions[column] = positions.size() + new_values.size();
    }
    const auto updated = std::make_shared<SuppliedRows>(definition().schema(), new_values);
    auto* places = arena_.allocate<RowIndex>(rows.size());
    std::iota(places, places + rows.size(), 0);
    for (std::size_t first = 0; first < rows.size(); first += kBatchRows) {
      updated->add({table(), rows.subspan(first, std::min(kBatchRows, rows.size() - first)), collector.values(),
                    places + first});
    }
    RowIdSet old_rows;
    old_rows.insert(rows);
    applier_.withdraw(table_id(), old_rows);
    Execution reading(statement_.scope, plan_scan(target_.entry->name, updated, positions));
    const std::unique_ptr<TableWriter> writer = make_writer(FewRows::kKeepPlain);
    reading.executor().run(*writer);
    append(*writer, "UPDATE");
  }

  void remove(RowIdSet rows) {
    row_count_ += rows.size();
    if (changed_ != nullptr) rows.for_each_run(kBatchRows, [&](std::span<const RowId> run) { supply("DELETE", run); });
    applier_.remove(table_id(), std::move(rows));
  }

  void append_sorted(TableWriter& unsorted) {
    TablePtr rows = table_of(definition(), unsorted.take_row_groups(), storage());
    if (unsorted.plain_rows().row_count != 0) rows = rows->append(unsorted.plain_rows());
    applier_.append(table_id(), SortedWrite(*rows, rules_, FewRows::kKeepPlain, storage(), statement_.scope).writer());
  }

  void append(TableWriter& writer, const std::string& verb = "INSERT") {
    const RowId first_new_row = table()->next_row_id();
    const bool is_out_of_order = arrival_ == Arrival::kStaged && writer.row_count() > 1;
    is_out_of_order ? append_sorted(writer) : applier_.append(table_id(), writer);
    row_count_ += writer.row_count();
    if (changed_ == nullptr) return;
    visit_runs(*table(), first_new_row, context().memory, nullptr,
               [&](std::span<const RowId> run, Arena&, std::size_t) { supply(verb, run); });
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
  Arrival arrival_;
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
  ChangeRun change(target, std::move(rows), /*only_appends=*/true, statement);
  change.load();
  return change.row_count();
}

Result run(BoundChange& bound, const StatementRun& statement) {
  ChangeRun change(bound.target, std::move(bound.plan.rows), only_appends(bound.plan), statement);
  change.run(bound.plan);
  std::unique_ptr<Execution> returning = compute_returning(bound.plan, statement);
  if (!returning) return statement.count(change.row_count());
  return {statement.scope->database->memory(), std::move(returning)};
}

PlanDescription explain(BoundChange& bound, bool analyze, const StatementRun& statement) {
  ChangeRun change(bound.target, std::move(bound.plan.rows), only_appends(bound.plan), statement, analyze);
  Execution& execution = change.execution();
  if (!analyze) return explain_change(bound.plan, *bound.target.entry, execution.plan());
  change.run(bound.plan);
  compute_returning(bound.plan, statement);
  const PlanProfile profile = execution.executor().take_profile();
  return explain_change(bound.plan, *bound.target.entry, execution.plan(), &profile, change.row_count());
}

}  // namespace tiercel
