// The sink of an INSERT with ON CONFLICT. It keeps the proposed rows, and sorts them out by looking their keys up in
// the table's indexes: a row is new, or conflicts with an existing one, or repeats an earlier proposal and is dropped.
#pragma once

#include "catalog/entry.h"
#include "execution/batch_collection.h"
#include "plan/change_plan.h"

namespace tiercel {

class ConflictSorter final : public Sink {
 public:
  // finish() feeds the new rows to `new_rows` in order, and finishes that too. It supplies the conflicts to the rule's
  // update, if it has one, and they last as long as the sorter.
  ConflictSorter(const TableDefinition& definition, TablePtr table, const ConflictRule& rule, Sink& new_rows,
                 QueryContext& context);

  std::unique_ptr<LocalSink> open_local() override { return proposed_.open_local(); }
  void finish() override;

 private:
  static constexpr RowId kNew = -1;
  static constexpr RowId kDropped = -2;

  // Calls visit(morsel, its batches, worker) on all threads.
  void for_each_morsel(FunctionRef<void(std::size_t, std::span<const Batch>, std::size_t)> visit);
  RowId* fates_of(const Batch& batch) const;
  void find_existing_rows();
  void drop_repeats();
  void supply_conflicts();
  void feed_new_rows();

  const TableDefinition& definition_;
  TablePtr table_;
  const ConflictRule& rule_;
  Sink& new_rows_;
  QueryContext& context_;
  BatchCollection proposed_;
  Arena arena_;
  RowId* fates_ = nullptr;               // For each proposed row: the existing row, kNew or kDropped.
  std::vector<std::size_t> first_rows_;  // Of each batch.
};

}  // namespace tiercel
