#include "catalog/transaction.h"

#include <algorithm>

#include "common/error.h"

namespace tiercel {

Transaction::Transaction(std::shared_ptr<Store> store, bool may_write_later) : store_(std::move(store)) {
  if (may_write_later) {
    merge_under_way_ = store_->merge_gate_.hold();
    gate_use_ = GateUse::kHolds;
  }
  try {
    base_ = store_->begin();
    if (may_write_later) store_->merge_gate_.idle(*this, base_, merge_under_way_);
  } catch (...) {
    if (base_) store_->end(base_->commit_number);
    if (may_write_later) store_->merge_gate_.release(*this);
    throw;
  }
  begun_at_ = base_->commit_number;
}

Transaction::~Transaction() {
  own_.reset();  // Its extents are given back while the process is still the writer.
  if (holder_) {
    store_->claims_.close(*holder_);
    store_->end_writing();
  }
  store_->end(begun_at_);
  if (gate_use_ == GateUse::kHolds) store_->merge_gate_.release(*this);
  if (gate_use_ == GateUse::kHasClosed) store_->merge_gate_.open(std::move(merged_));
}

bool Transaction::begin_writing(const WriteContext& write) {
  if (holder_) return false;
  const bool has_moved = pass_merge_gate(write);
  return take_turn(write) || has_moved;
}

std::optional<RowId> Transaction::begin_merging(EntryId table, const WriteContext& write) {
  TIERCEL_CHECK(gate_use_ == GateUse::kNone && !snapshot_is_kept_);
  const std::optional<RowId> first_movable_row = store_->merge_gate_.try_close(table, write.interrupted);
  if (!first_movable_row) return std::nullopt;
  gate_use_ = GateUse::kHasClosed;
  take_turn(write);
  return first_movable_row;
}

// Returns whether the snapshot has moved.
bool Transaction::pass_merge_gate(const WriteContext& write) {
  MergeGate& gate = store_->merge_gate_;
  if (!snapshot_is_kept_ || gate_use_ == GateUse::kNone) {
    if (std::exchange(gate_use_, GateUse::kNone) == GateUse::kHolds) gate.release(*this);
    merge_under_way_.reset();
    gate.hold_when_open(write.interrupted);
    gate_use_ = GateUse::kHolds;
  }
  gate.wake(*this, write.interrupted);
  if (!merge_under_way_) return false;
  const SnapshotPtr merged = std::exchange(merge_under_way_, nullptr)->merged;
  if (!merged || merged->commit_number != base_->commit_number + 1 || row_ids_are_kept_) return false;
  base_ = merged;
  return true;
}

bool Transaction::take_turn(const WriteContext& write) {
  store_->begin_writing(write);
  try {
    holder_ = store_->claims_.open();
  } catch (...) {
    store_->end_writing();
    throw;
  }
  if (std::exchange(snapshot_is_kept_, true)) return false;
  const SnapshotPtr earlier = std::exchange(base_, move_to_latest());
  return earlier != base_;
}

SnapshotPtr Transaction::move_to_latest() {
  SnapshotPtr latest = store_->begin();
  store_->end(std::exchange(begun_at_, latest->commit_number));
  return latest;
}

CatalogSnapshot& Transaction::edit() {
  if (!own_ || own_.use_count() > 1) own_ = std::make_shared<CatalogSnapshot>(view());
  return *own_;
}

void Transaction::claim(const WriteSet& wanted) {
  TIERCEL_CHECK(holder_.has_value());
  store_->claims_.claim(*holder_, wanted, view());
}

EntryPtr Transaction::define(CatalogEntry entry, Scheduler* scheduler) {
  for (KeyDefinition& key : entry.table.keys) {
    if (key.kind == KeyKind::kForeign && key.parent_table == kNoEntry) key.parent_table = entry.id;
  }
  WriteSet wanted;
  wanted.define(entry, view().find(entry.id).get());
  claim(wanted);
  auto defined = std::make_shared<const CatalogEntry>(std::move(entry));
  const bool is_altered_table = defined->kind == EntryKind::kTable && view().find(defined->id);
  edit().put(defined, store_->context(),
             is_altered_table ? view().table(defined->id)->reshape(defined->table.shape(), scheduler) : nullptr);
  return defined;
}

EntryPtr Transaction::create(CatalogEntry entry) {
  entry.id = store_->new_entry_id();
  return define(std::move(entry), nullptr);
}

EntryPtr Transaction::alter(CatalogEntry entry, Scheduler* scheduler) {
  TIERCEL_CHECK(view().find(entry.id) != nullptr);
  return define(std::move(entry), scheduler);
}

void Transaction::drop(EntryId id) {
  claim({.defined = {id}});
  edit().erase(id);
}

void Transaction::use_sequence(EntryId id) {
  if (!holder_ || !(*holder_)->sequences.contains(id)) claim({.sequences = {id}});
}

RowId Transaction::first_new_row(EntryId table) const {
  return base_->find(table) ? base_->table(table)->next_row_id() : 0;
}

TableChanges& Transaction::changes_in(WriteSet& wanted, EntryId table) const {
  return wanted.tables[table] = {.first_new_row = first_new_row(table)};
}

void Transaction::claim_table(EntryId table) {
  if (holder_ && (*holder_)->tables.contains(table)) return;
  WriteSet wanted;
  changes_in(wanted, table);
  claim(wanted);
}

void Transaction::append(EntryId table, std::vector<RowGroupPtr> row_groups, Scheduler* scheduler) {
  if (row_groups.empty()) return;
  claim_table(table);
  TablePtr& version = edit().table_state(table).version;
  version = version->append(std::move(row_groups), scheduler);
}

void Transaction::append(EntryId table, const Batch& rows) {
  claim_table(table);
  TablePtr& version = edit().table_state(table).version;
  version = version->append(rows);
}

// Nobody else can see this transaction's new rows, so only the others need a claim.
std::span<const RowId> Transaction::old_rows(EntryId table, std::span<const RowId> rows) const {
  return {rows.begin(), std::ranges::lower_bound(rows, first_new_row(table))};
}

void Transaction::remove(EntryId table, const RowIdSet& rows, Scheduler* scheduler) {
  if (rows.empty()) return;
  WriteSet wanted;
  changes_in(wanted, table).deleted = rows.within(0, first_new_row(table));
  claim(wanted);
  TablePtr& version = edit().table_state(table).version;
  version = version->remove(rows, scheduler);
}

void Transaction::update(EntryId table, std::span<const RowId> rows, std::span<const std::size_t> columns,
                         std::span<const Vector> values, Scheduler* scheduler) {
  if (rows.empty()) return;
  WriteSet wanted;
  TableChanges& changes = changes_in(wanted, table);
  changes.updated.insert(old_rows(table, rows));
  for (const std::size_t column : columns) {
    changes.updated_column_ids.push_back(view().table(table)->shape().column_ids[column]);
  }
  claim(wanted);
  TablePtr& version = edit().table_state(table).version;
  version = version->update(rows, columns, values, scheduler);
}

Transaction::Savepoint Transaction::save() const { return {own_, holder_ ? **holder_ : WriteSet{}}; }

void Transaction::restore(const Savepoint& savepoint) {
  if (!holder_) return;
  WriteSet write_set = savepoint.write_set;
  write_set.sequences = (*holder_)->sequences;  // Values that were drawn stay drawn.
  store_->claims_.restore(*holder_, std::move(write_set));
  own_ = std::const_pointer_cast<CatalogSnapshot>(savepoint.snapshot);  // edit() copies it while it is shared.
}

// Rows count once they have left the tail, and a batch of them at that, so most small commits list nothing.
void Transaction::list_grown_tables(std::vector<GrownTable>& tables) const {
  if (!holder_) return;
  for (const auto& [id, changes] : (*holder_)->tables) {
    const EntryPtr entry = view().find(id);
    if (!entry || !entry->table.is_sorted()) continue;
    const auto before = static_cast<std::uint64_t>(base_->find(id) ? base_->table(id)->first_tail_row() : 0);
    const auto after = static_cast<std::uint64_t>(view().table(id)->first_tail_row());
    if (after / kBatchRows != before / kBatchRows) tables.push_back({store_, id, after - before});
  }
}

void Transaction::commit(const WriteContext& write) {
  if (!holder_ || (*holder_)->empty()) return;
  store_->commit(*base_, view(), *holder_, write);
  if (gate_use_ == GateUse::kHasClosed) merged_ = move_to_latest();
}

}  // namespace tiercel
