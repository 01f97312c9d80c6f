#include "execution/write/change_applier.h"

#include <algorithm>

#include "catalog/key_checks.h"
#include "catalog/row_runs.h"
#include "execution/write/cascade.h"
#include "execution/write/row_checker.h"

namespace tiercel {
namespace {

bool is_in_constraint_key(const TableDefinition& table, std::uint32_t column_id) {
  return std::ranges::any_of(table.keys, [&](const KeyDefinition& key) {
    return key.kind != KeyKind::kIndex && std::ranges::count(key.column_ids, column_id) > 0;
  });
}

}  // namespace

ChangeApplier::ChangeApplier(Transaction& transaction, RuleBinder bind_rules, QueryContext& context)
    : transaction_(transaction),
      bind_rules_(std::move(bind_rules)),
      context_(context),
      before_(transaction.snapshot()) {}

TableChanges& ChangeApplier::changes_of(EntryId table) {
  return changes_.try_emplace(table, TableChanges{.first_new_row = before_->table(table)->next_row_id()}).first->second;
}

void ChangeApplier::update(const RowRules& rules, std::span<const RowId> rows, std::span<const std::size_t> columns,
                           std::span<const Vector> values) {
  if (rows.empty()) return;
  context_.check_interrupt();
  const CatalogEntry& table = *rules.table;
  for (std::size_t i = 0; i < columns.size(); ++i) check_not_null(table, columns[i], values[i], rows.size());
  transaction_.update(table.id, rows, columns, values, &context_.scheduler);
  run_checks(rules, rows, columns);

  TableChanges& changes = changes_of(table.id);
  const std::size_t earlier_count = changes.updated_column_ids.size();
  for (const std::size_t column : columns) {
    const std::uint32_t id = table.table.columns[column].id;
    if (is_in_constraint_key(table.table, id)) changes.updated_column_ids.push_back(id);
  }
  if (changes.updated_column_ids.size() > earlier_count) changes.updated.insert(rows);
}

// A CHECK may also use columns that keep their values, so it reads the rows back.
void ChangeApplier::run_checks(const RowRules& rules, std::span<const RowId> rows,
                               std::span<const std::size_t> columns) const {
  const auto make_checker = [&] {
    auto checker = std::make_unique<RowChecker>(rules, context_.memory, context_.optimizations);
    return checker->keep_checks_of(columns) ? std::move(checker) : nullptr;
  };
  std::vector<std::unique_ptr<RowChecker>> checkers(context_.scheduler.thread_count());
  checkers[0] = make_checker();
  if (!checkers[0]) return;
  const Table& table = *transaction_.view().table(rules.table->id);
  visit_runs(rows, context_.memory, &context_.scheduler,
             [&](std::span<const RowId> run, Arena& arena, std::size_t worker) {
               context_.check_interrupt();
               if (!checkers[worker]) checkers[worker] = make_checker();
               checkers[worker]->check_stored(table, run, arena);
             });
}

void ChangeApplier::withdraw(EntryId table, const RowIdSet& rows) {
  transaction_.remove(table, rows, &context_.scheduler);
  changes_of(table).deleted.unite(rows);
}

void ChangeApplier::remove(EntryId table, RowIdSet rows) {
  if (rows.empty()) return;
  Cascade cascade = follow_cascade(transaction_.view(), table, std::move(rows), context_);
  context_.check_interrupt();
  for (const auto& [id, deleted] : cascade.deleted) withdraw(id, deleted);
  for (const auto& [key, orphans] : cascade.orphaned) set_null(key.first, key.second, orphans);
}

void ChangeApplier::set_null(EntryId table, std::uint32_t key_id, const RowIdSet& rows) {
  const RowIdSet& deleted = changes_of(table).deleted;
  std::vector<RowId> survivors;
  rows.for_each_run(kBatchRows, [&](std::span<const RowId> run) {
    std::ranges::remove_copy_if(run, std::back_inserter(survivors), [&](RowId row) { return deleted.contains(row); });
  });
  const EntryPtr entry = before_->find(table);
  const std::vector<std::size_t> columns = entry->table.positions_of(entry->table.key(key_id));
  std::vector<Vector> nulls;
  for (const std::size_t column : columns) nulls.push_back(null_vector(entry->table.columns[column].type.full_lane()));
  update(bind_rules_(entry), survivors, columns, nulls);
}

void ChangeApplier::append(EntryId table, TableWriter& writer) {
  if (writer.row_count() == 0) return;
  context_.check_interrupt();
  changes_of(table);
  transaction_.append(table, writer.take_row_groups(), &context_.scheduler);
  if (writer.plain_rows().row_count > 0) transaction_.append(table, writer.plain_rows());
}

void ChangeApplier::check_keys() const {
  check_changed_keys(*before_, transaction_.view(), changes_, context_.memory, &context_.scheduler);
  context_.check_interrupt();
}

}  // namespace tiercel
