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

class Transaction {
 public:
  struct Savepoint {
    SnapshotPtr snapshot;  // Null before the first change.
    WriteSet write_set;
  };

  explicit Transaction(std::shared_ptr<Store> store);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  const std::shared_ptr<Store>& store() const { return store_; }
  // What the transaction sees now. The reference lasts until its next change; the pointer's snapshot never changes.
  const CatalogSnapshot& view() const { return own_ ? *own_ : *base_; }
  SnapshotPtr snapshot() const { return own_ ? own_ : base_; }

  // Comes before any change, and waits for writers in other processes. Throws kReadOnly for a read-only store.
  // Until keep_snapshot(), it also moves on to what they committed meanwhile, and returns true if that was anything.
  bool begin_writing(const WriteContext& write);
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

  // Durable on return. Whether or not it throws, the transaction is over.
  void commit(const WriteContext& write);

 private:
  CatalogSnapshot& edit();
  void claim(const WriteSet& wanted);
  EntryPtr define(CatalogEntry entry, Scheduler* scheduler);
  TableChanges& changes_in(WriteSet& wanted, EntryId table) const;
  void claim_table(EntryId table);
  std::span<const RowId> old_rows(EntryId table, std::span<const RowId> rows) const;
  RowId first_new_row(EntryId table) const;

  std::shared_ptr<Store> store_;
  SnapshotPtr base_;
  std::shared_ptr<CatalogSnapshot> own_;  // Null before the first change.
  std::optional<Claims::Holder> holder_;
  bool snapshot_is_kept_ = false;
};

}  // namespace tiercel
