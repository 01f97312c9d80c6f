// Makes one statement's changes in its transaction, with every constraint enforced. Keys are checked last, so rows may
// pass through states that break them. After an exception the statement must be rolled back.
#pragma once

#include <functional>

#include "catalog/transaction.h"
#include "execution/query_context.h"
#include "execution/write/table_writer.h"

namespace tiercel {

class ChangeApplier {
 public:
  // Gives the rules of a table that ON DELETE SET NULL changes.
  using RuleBinder = std::function<RowRules(const EntryPtr&)>;

  ChangeApplier(Transaction& transaction, RuleBinder bind_rules, QueryContext& context);

  // A statement calls any of these in this order, and then check_keys(). Only append() may come at any time.

  // As Table::update().
  void update(const RowRules& rules, std::span<const RowId> rows, std::span<const std::size_t> columns,
              std::span<const Vector> values);
  // Takes out rows that an update is about to append again, so nothing cascades.
  void withdraw(EntryId table, const RowIdSet& rows);
  // Follows ON DELETE CASCADE and SET NULL.
  void remove(EntryId table, RowIdSet rows);
  // The writer has finished.
  void append(EntryId table, TableWriter& writer);

  void check_keys() const;

 private:
  TableChanges& changes_of(EntryId table);
  void run_checks(const RowRules& rules, std::span<const RowId> rows, std::span<const std::size_t> columns) const;
  void set_null(EntryId table, std::uint32_t key_id, const RowIdSet& rows);

  Transaction& transaction_;
  RuleBinder bind_rules_;
  QueryContext& context_;
  SnapshotPtr before_;
  std::map<EntryId, TableChanges> changes_;  // Of updates, only those that a key depends on.
};

}  // namespace tiercel
