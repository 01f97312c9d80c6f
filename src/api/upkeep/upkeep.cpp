#include "api/upkeep/upkeep.h"

#include <algorithm>

#include "api/upkeep/merge_policy.h"
#include "api/upkeep/sorted_write.h"
#include "binder/table_rules.h"
#include "catalog/row_runs.h"
#include "common/interruption.h"
#include "execution/write/key_survey.h"
#include "storage/row_group_size.h"

namespace tiercel {
namespace {

// One transaction merges about this many rows at most, which bounds how long other writers wait.
constexpr std::uint64_t kStepRows = 16 * kRowGroupRows;
// After a commit, merges get one step, and this many rows for each that it added, so that they keep up with any load.
constexpr std::uint64_t kMergedRowsPerNewRow = 8;
constexpr std::uint64_t kNoLimit = ~std::uint64_t{0};
// A checkpoint joins small row groups, which may make further merges due.
constexpr int kMaxCheckpointRounds = 4;

void for_each_row_batch(const Table& table, const RowGroup& group, FunctionRef<void(std::span<const RowId>)> visit) {
  std::vector<RowId> rows(kBatchRows);
  for (std::size_t first = 0; first < group.row_count; first += kBatchRows) {
    const std::size_t last = std::min(first + kBatchRows, group.row_count) - 1;
    const std::size_t count = table.list_rows(group.id_at(first), group.id_at(last) + 1, rows.data());
    if (count != 0) visit({rows.data(), count});
  }
}

class TableMerger {
 public:
  // `budget_rows` may be kNoLimit, which finishes the table.
  TableMerger(std::shared_ptr<Store> store, EntryId id, std::uint64_t budget_rows, const StatementRun& statement)
      : store_(std::move(store)),
        id_(id),
        finishes_(budget_rows == kNoLimit),
        budget_rows_(budget_rows),
        statement_(statement),
        write_{statement.write.scheduler, statement.write.interrupted,
               finishes_ ? statement.write.busy_timeout : std::chrono::milliseconds(0),
               statement.write.checkpoint_threshold_bytes} {}

  // Returns whether it merged anything.
  bool run() {
    std::uint64_t merged_rows = 0;
    while (budget_rows_ != 0) {
      const std::uint64_t row_count = step();
      if (row_count == 0) break;
      merged_rows += row_count;
      budget_rows_ -= std::min(budget_rows_, row_count);
      // Joins by storage could undo merges for ever where rows are very wide. No real backlog takes as many passes.
      constexpr std::uint64_t kMaxPasses = 64;
      if (merged_rows > kMaxPasses * table_->row_count()) break;
    }
    return merged_rows != 0;
  }

 private:
  // One transaction. Returns how many rows it moved.
  std::uint64_t step() {
    Transaction transaction(store_);
    if (!plan(transaction, first_movable_row_)) return 0;
    const std::optional<RowId> first_movable_row = transaction.begin_merging(id_, write_);
    if (!first_movable_row || !plan(transaction, *first_movable_row)) return 0;
    std::uint64_t row_count = 0;
    RowIdSet old_rows;
    std::vector<RowGroupPtr> new_groups;
    for (const Merge& merge : merges_) {
      if (row_count != 0 && row_count + merge.row_count > std::min(kStepRows, budget_rows_)) break;
      row_count += merge.row_count;
      std::ranges::move(rewrite(merge, old_rows), std::back_inserter(new_groups));
    }
    transaction.remove(id_, old_rows, &write_.scheduler);
    transaction.append(id_, std::move(new_groups), &write_.scheduler);
    transaction.commit(write_);
    return row_count;
  }

  // Returns whether any merge is due.
  bool plan(Transaction& transaction, RowId first_movable_row) {
    const EntryPtr entry = transaction.view().find(id_);
    if (!entry || !entry->table.is_sorted()) return false;
    const bool has_same_limit = std::exchange(first_movable_row_, first_movable_row) == first_movable_row;
    if (has_same_limit && entry == rules_.table && table_ == transaction.view().table(id_)) return !merges_.empty();
    if (entry != rules_.table) rules_ = bind_row_rules({&transaction, entry}, statement_.bind_context());
    table_ = transaction.view().table(id_);
    groups_ = table_->row_groups();
    std::erase_if(groups_, [&](const RowGroupPtr& group) { return group->first_id < first_movable_row; });
    const bool is_bounded = !finishes_ && has_curve(rules_);  // Other merges have only a few row groups.
    merges_ = plan_merges(survey(), {has_curve(rules_), finishes_, merge_rows(), is_bounded ? budget_rows_ : kNoLimit});
    return !merges_.empty();
  }

  // Fewer than a step's where a sort of so many would strain the memory.
  std::uint64_t merge_rows() const {
    constexpr std::size_t kShareOfMemory = 8;
    constexpr std::size_t kSortBytesPerValue = 16;
    std::uint64_t row_count = 1;
    for (const RowGroupPtr& group : groups_) row_count += group->row_count;
    const std::uint64_t row_bytes =
        size_bytes_of(groups_) / row_count + kSortBytesPerValue * table_->shape().schema.size();
    return std::min(kStepRows, statement_.scope->memory().limit_bytes() / kShareOfMemory / row_bytes);
  }

  // Reads the keys of the row groups that no sort has written, the latest first, as far as the budget goes.
  std::vector<SurveyedGroup> survey() const {
    const StorageContext& storage = store_->context();
    std::vector<SurveyedGroup> surveyed(groups_.size());
    std::vector<std::size_t> unknown;
    std::uint64_t unknown_rows = 0;
    for (std::size_t i = groups_.size(); i-- > 0;) {
      const RowGroup& group = *groups_[i];
      surveyed[i] = {group.key_span->get(), group.live_count(),
                     weigh_rows(group, group.row_count, storage) >= storage.row_group_rows / 2};
      if (surveyed[i].span && surveyed[i].span->order_id == rules_.table->table.order.id) continue;
      surveyed[i].span = nullptr;
      if (unknown_rows < budget_rows_) unknown.push_back(i);
      unknown_rows += group.row_count;
    }
    write_.scheduler.parallel_for(unknown.size(), [&](std::size_t task, std::size_t) {
      throw_if_interrupted(write_.interrupted);
      const RowGroup& group = *groups_[unknown[task]];
      surveyed[unknown[task]].span = std::make_shared<const KeySpan>(measure(group));
      group.key_span->set(*surveyed[unknown[task]].span);
    });
    return surveyed;
  }

  KeySpan measure(const RowGroup& group) const {
    KeySurvey survey(rules_, statement_.scope->memory(), statement_.scope->settings().optimizations);
    for_each_row_batch(*table_, group, [&](std::span<const RowId> rows) {
      survey.add(rows.size(), [&](std::size_t column, Arena& arena) { return table_->fetch(column, rows, arena); });
    });
    KeySpan span = survey.finish();
    span.is_sorted &= group.live_count() == group.row_count;  // Older snapshots share the span, and see more rows.
    return span;
  }

  std::vector<RowGroupPtr> rewrite(const Merge& merge, RowIdSet& old_rows) const {
    std::vector<RowGroupPtr> inputs;
    for (const std::size_t index : merge.groups) {
      inputs.push_back(groups_[index]);
      for_each_row_batch(*table_, *groups_[index], [&](std::span<const RowId> rows) { old_rows.insert(rows); });
    }
    // Equal shares leave no small row group, which storage would join with one from elsewhere in the order.
    StorageContext storage = store_->context();
    const TablePtr rows = table_of(rules_.table->table, std::move(inputs), storage);
    const std::uint64_t group_count = (merge.row_count + storage.row_group_rows - 1) / storage.row_group_rows;
    storage.row_group_rows = (merge.row_count + group_count - 1) / group_count;
    return SortedWrite(*rows, rules_, FewRows::kEncode, storage, statement_.scope).writer().take_row_groups();
  }

  const std::shared_ptr<Store> store_;  // Outlives the rows below.
  const EntryId id_;
  const bool finishes_;
  std::uint64_t budget_rows_;
  const StatementRun& statement_;
  const WriteContext write_;

  // Of the version that was planned for last.
  RowId first_movable_row_ = 0;
  RowRules rules_;
  TablePtr table_;
  std::vector<RowGroupPtr> groups_;
  std::vector<Merge> merges_;
};

bool finish_merges(const std::shared_ptr<Store>& store, const StatementRun& statement) {
  const std::shared_ptr<const Definitions> definitions = Transaction(store).view().definitions();
  bool has_merged = false;
  for (const auto& [id, entry] : definitions->entries) {
    if (entry->table.is_sorted()) has_merged |= TableMerger(store, id, kNoLimit, statement).run();
  }
  return has_merged;
}

}  // namespace

void merge_after_commit(const std::shared_ptr<Database>& database, Session& session,
                        const InterruptFlag& interrupted) noexcept {
  for (const auto& [store, id, new_row_count] : session.take_grown_tables()) {
    try {
      const InterruptScope interrupt_scope(*interrupted);
      const auto scope = std::make_shared<const StatementScope>(database, interrupted);
      const StatementRun statement{scope, session, scope->write_context()};
      TableMerger(store, id, kStepRows + kMergedRowsPerNewRow * new_row_count, statement).run();
    } catch (const std::exception&) {
      // The statement has committed, so it must not be reported as failed. CHECKPOINT reports what lasts.
    }
  }
}

void checkpoint_with_merges(const std::shared_ptr<Store>& store, const StatementRun& statement) {
  store->checkpoint(statement.write);
  if (store->options().read_only) return;
  for (int round = 0; round < kMaxCheckpointRounds && finish_merges(store, statement); ++round) {
    store->checkpoint(statement.write);
  }
}

void optimize_table(const Located& table, const StatementRun& statement) {
  Transaction& transaction = *table.transaction;
  const TablePtr rows = transaction.view().table(table.entry->id);
  // First, so that a conflict is found before the work.
  transaction.remove(table.entry->id, all_row_ids(*rows), &statement.write.scheduler);
  std::vector<RowGroupPtr> row_groups = SortedWrite(*rows, bind_row_rules(table, statement.bind_context()),
                                                    FewRows::kEncode, transaction.store()->context(), statement.scope)
                                            .writer()
                                            .take_row_groups();
  transaction.append(table.entry->id, std::move(row_groups), &statement.write.scheduler);
}

}  // namespace tiercel
