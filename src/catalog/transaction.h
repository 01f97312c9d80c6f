// One connection's work on one store, under snapshot isolation. One thread uses it at a time. It sees the store as it
// was when it began, with its own changes. Destroying it without commit() rolls it back.
//
// A change throws kConflict if another transaction holds what it needs. After any exception from a change, the
// transaction can only be destroyed or restored to a savepoint. It checks no constraint, except that a commit checks
// keys again against what others have committed meanwhile.
#pragma once

#include <optional>

#include "catalog/store.h"

namespace tiercel {

// A sorted table that has gained enough rows for a merge to be due, perhaps.
struct GrownTable {
  std::shared_ptr<Store> store;
  EntryId id;
  std::uint64_t new_row_count;
};

class Transaction {
 public:
  struct Savepoint {
    SnapshotPtr snapshot;  // Null before the first change.
    WriteSet write_set;
  };

  // With `may_write_later`, it may come to write in a later statement than its first, so merges leave its rows alone.
  explicit Transaction(std::shared_ptr<Store> store, bool may_write_later = false);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  const std::shared_ptr<Store>& store() const { return store_; }
  // What the transaction sees now. The reference lasts until its next change; the pointer's snapshot never changes.
  const CatalogSnapshot& view() const { return own_ ? *own_ : *base_; }
  SnapshotPtr snapshot() const { return own_ ? own_ : base_; }

  // Comes before any change, and waits for writers in other processes. Throws kReadOnly for a read-only store.
  // Until keep_snapshot(), it also moves on to what they committed meanwhile, and returns true if that was anything.
  bool begin_writing(const WriteContext& write);
  // The same for a merge, which only moves rows of the table, and is then the store's only writer. Returns the first
  // row that it may move, or nothing if it must give way.
  std::optional<RowId> begin_merging(EntryId table, const WriteContext& write);
  // Says that the caller has seen row ids, so that a merged snapshot cannot stand in for this one.
  void keep_row_ids() { row_ids_are_kept_ = true; }
  // Says that the caller has seen something of the snapshot.
  void keep_snapshot() { snapshot_is_kept_ = true; }
  bool is_writing() const { return holder_.has_value(); }

  // The caller has checked that the name is free, and that nothing depends on what is dropped.
  // A foreign key of a new table to itself has kNoEntry as its parent.
  EntryPtr create(CatalogEntry entry);
  EntryPtr alter(CatalogEntry entry, Scheduler* scheduler = nullptr);
  void drop(EntryId id);
  // The commit will store how far the sequence has got.
  void use_sequence(EntryId id);

  // As those of Table.
  void append(EntryId table, std::vector<RowGroupPtr> row_groups, Scheduler* scheduler = nullptr);
  void append(EntryId table, const Batch& rows);
  void remove(EntryId table, const RowIdSet& rows, Scheduler* scheduler = nullptr);
  void update(EntryId table, std::span<const RowId> rows, std::span<const std::size_t> columns,
              std::span<const Vector> values, Scheduler* scheduler = nullptr);

  Savepoint save() const;
  void restore(const Savepoint& savepoint);

  // Of the changes so far.
  void list_grown_tables(std::vector<GrownTable>& tables) const;
  // Durable on return. Whether or not it throws, the transaction is over.
  void commit(const WriteContext& write);

 private:
  enum class GateUse : std::uint8_t { kNone, kHolds, kHasClosed };

  bool pass_merge_gate(const WriteContext& write);
  bool take_turn(const WriteContext& write);
  SnapshotPtr move_to_latest();
  CatalogSnapshot& edit();
  void claim(const WriteSet& wanted);
  EntryPtr define(CatalogEntry entry, Scheduler* scheduler);
  TableChanges& changes_in(WriteSet& wanted, EntryId table) const;
  void claim_table(EntryId table);
  std::span<const RowId> old_rows(EntryId table, std::span<const RowId> rows) const;
  RowId first_new_row(EntryId table) const;

  std::shared_ptr<Store> store_;
  SnapshotPtr base_;
  std::uint64_t begun_at_ = 0;  // The commit number that the store has noted.
  GateUse gate_use_ = GateUse::kNone;
  MergeGate::OutcomePtr merge_under_way_;  // When it began.
  SnapshotPtr merged_;                     // What it has committed, if it is a merge.
  std::shared_ptr<CatalogSnapshot> own_;   // Null before the first change.
  std::optional<Claims::Holder> holder_;
  bool snapshot_is_kept_ = false;
  bool row_ids_are_kept_ = false;
};

}  // namespace tiercel
