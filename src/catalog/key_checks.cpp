#include "catalog/key_checks.h"

#include <algorithm>

#include "catalog/row_runs.h"
#include "common/error.h"
#include "types/vector_hash.h"

namespace tiercel {
namespace {

bool is_constraint(const KeyDefinition& key) { return key.kind != KeyKind::kIndex; }

bool has_any_column(const KeyDefinition& key, std::span<const std::uint32_t> column_ids) {
  return std::ranges::find_first_of(key.column_ids, column_ids) != key.column_ids.end();
}

// "a: 1, b: x"
std::string describe_values(const CatalogEntry& table, const KeyDefinition& key, const Batch& values, std::size_t row) {
  std::string text;
  for (std::size_t i = 0; i < key.column_ids.size(); ++i) {
    const ColumnDefinition& column = table.table.columns[table.table.position_of(key.column_ids[i])];
    text += fmt::format("{}{}: {}", i == 0 ? "" : ", ", column.name,
                        value_at(values.columns[i], column.type, row).to_string());
  }
  return text;
}

// primary key constraint "t_pkey" of table "t"
std::string describe_key(const CatalogEntry& table, const KeyDefinition& key) {
  const std::string_view kind = key.kind == KeyKind::kPrimary   ? "primary key"
                                : key.kind == KeyKind::kForeign ? "foreign key"
                                                                : "unique";
  return fmt::format("{} constraint{} of table \"{}\"", kind, key.name.empty() ? "" : fmt::format(" \"{}\"", key.name),
                     table.name);
}

// The rows of `values` that have no NULL and that the index lacks.
const std::uint64_t* find_missing(const Table& table, std::uint32_t index_id, const Batch& values, Arena& arena) {
  auto* missing = arena.allocate<std::uint64_t>(mask_words(values.row_count));
  fill_mask(missing, values.row_count);
  for (const Vector& column : values.columns) keep_valid_rows(column, values.row_count, missing);
  table.look_up(index_id, values, [&](std::size_t i, RowId) { clear_bit(missing, i); }, arena);
  return missing;
}

// Each of the values finds its own row, so a second hit is a duplicate.
void check_unique(const CatalogSnapshot& snapshot, const CatalogEntry& table, const KeyDefinition& key,
                  const Batch& values, Arena& arena) {
  auto* seen = arena.allocate_zeroed<std::uint64_t>(mask_words(values.row_count));
  const auto found = [&](std::size_t i, RowId) {
    if (test_bit(seen, i)) {
      throw Error(ErrorCode::kConstraint, "duplicate key \"{}\" violates {}", describe_values(table, key, values, i),
                  describe_key(table, key));
    }
    set_bit(seen, i);
  };
  snapshot.table(table.id)->look_up(key.id, values, found, arena);
}

void check_parents_exist(const CatalogSnapshot& snapshot, const CatalogEntry& table, const KeyDefinition& key,
                         const Batch& values, Arena& arena) {
  const std::uint64_t* missing = find_missing(*snapshot.table(key.parent_table), key.parent_key_id, values, arena);
  for_each_set_bit(missing, values.row_count, [&](std::size_t i) {
    throw Error(ErrorCode::kConstraint, "key \"{}\" violates {}: it does not exist in the referenced table \"{}\"",
                describe_values(table, key, values, i), describe_key(table, key),
                snapshot.find(key.parent_table)->name);
  });
}

// The values are those of rows that the snapshot has.
void check_values(const CatalogSnapshot& snapshot, const CatalogEntry& table, const KeyDefinition& key,
                  const Batch& values, Arena& arena) {
  (key.is_unique() ? check_unique : check_parents_exist)(snapshot, table, key, values, arena);
}

void check_rows(const CatalogSnapshot& snapshot, const CatalogEntry& table, const KeyDefinition& key,
                std::span<const RowId> rows, Arena& arena) {
  if (rows.empty()) return;
  check_values(snapshot, table, key, fetch_key(table.table, *snapshot.table(table.id), key, rows, arena), arena);
}

std::span<const RowId> without(std::span<const RowId> rows, const RowIdSet& unwanted, Arena& arena) {
  if (unwanted.empty()) return rows;
  auto* kept = arena.allocate<RowId>(rows.size());
  return {kept, std::ranges::remove_copy_if(rows, kept, [&](RowId row) { return unwanted.contains(row); }).out};
}

class ChangeChecker {
 public:
  ChangeChecker(const CatalogSnapshot& before, const CatalogSnapshot& after, MemoryPool& memory, Scheduler* scheduler)
      : before_(before), after_(after), memory_(memory), scheduler_(scheduler) {}

  void check_own_keys(const CatalogEntry& table, const TableChanges& changes) const {
    for (const KeyDefinition& key : table.table.keys) {
      if (!is_constraint(key)) continue;
      visit_runs(
          *after_.table(table.id), changes.first_new_row, memory_, scheduler_,
          [&](std::span<const RowId> run, Arena& arena, std::size_t) { check_rows(after_, table, key, run, arena); });
      if (!has_any_column(key, changes.updated_column_ids)) continue;
      visit_runs(changes.updated, memory_, scheduler_, [&](std::span<const RowId> run, Arena& arena, std::size_t) {
        check_rows(after_, table, key, without(run, changes.deleted, arena), arena);
      });
    }
  }

  void check_referrers(const CatalogEntry& parent, const TableChanges& changes) const {
    const auto may_have_lost_values = [&](const KeyDefinition& key) {
      return key.is_unique() && (!changes.deleted.empty() || has_any_column(key, changes.updated_column_ids));
    };
    if (std::ranges::none_of(parent.table.keys, may_have_lost_values)) return;
    for (const Referrer& referrer : find_referrers(after_, parent.id)) {
      check_no_orphans(referrer, changes.deleted);
      if (has_any_column(parent.table.key(referrer.key->parent_key_id), changes.updated_column_ids)) {
        check_no_orphans(referrer, changes.updated);
      }
    }
  }

 private:
  void check_no_orphans(const Referrer& referrer, const RowIdSet& parent_rows) const {
    visit_runs(parent_rows, memory_, scheduler_, [&](std::span<const RowId> run, Arena& arena, std::size_t) {
      find_orphans(before_, after_, referrer, run, arena, [&](const Batch& values, std::size_t i, RowId) {
        const EntryPtr parent = after_.find(referrer.key->parent_table);
        throw Error(ErrorCode::kConstraint, "key \"{}\" of table \"{}\" is still referenced, which violates {}",
                    describe_values(*parent, parent->table.key(referrer.key->parent_key_id), values, i), parent->name,
                    describe_key(*referrer.table, *referrer.key));
      });
    });
  }

  const CatalogSnapshot& before_;
  const CatalogSnapshot& after_;
  MemoryPool& memory_;
  Scheduler* scheduler_;
};

}  // namespace

Batch fetch_key(const TableDefinition& definition, const Table& table, const KeyDefinition& key,
                std::span<const RowId> rows, Arena& arena) {
  Batch values{.row_count = rows.size()};
  for (const std::uint32_t column_id : key.column_ids) {
    values.columns.push_back(table.fetch(definition.position_of(column_id), rows, arena));
  }
  return values;
}

void check_changed_keys(const CatalogSnapshot& before, const CatalogSnapshot& after,
                        const std::map<EntryId, TableChanges>& changes, MemoryPool& memory, Scheduler* scheduler) {
  const ChangeChecker checker(before, after, memory, scheduler);
  for (const auto& [id, table_changes] : changes) {
    const EntryPtr table = after.find(id);
    if (!table) continue;
    checker.check_own_keys(*table, table_changes);
    checker.check_referrers(*table, table_changes);
  }
}

void check_whole_key(const CatalogSnapshot& snapshot, EntryId table, std::uint32_t key_id, MemoryPool& memory,
                     Scheduler* scheduler) {
  const EntryPtr entry = snapshot.find(table);
  const KeyDefinition& key = entry->table.key(key_id);
  if (!is_constraint(key)) return;
  visit_runs(*snapshot.table(table), 0, memory, scheduler, [&](std::span<const RowId> run, Arena& arena, std::size_t) {
    check_rows(snapshot, *entry, key, run, arena);
  });
}

NewKeyChecker::NewKeyChecker(EntryPtr table) : table_(std::move(table)) {
  for (const KeyDefinition& key : table_->table.keys) {
    if (is_constraint(key)) keys_.push_back({&key, table_->table.positions_of(key)});
  }
}

void NewKeyChecker::check(const CatalogSnapshot& after, const Batch& rows, Arena& arena) {
  values_.row_count = rows.row_count;
  for (const Key& key : keys_) {
    values_.columns.clear();
    for (const std::size_t position : key.positions) values_.columns.push_back(rows.columns[position]);
    check_values(after, *table_, *key.definition, values_, arena);
  }
}

std::vector<Referrer> find_referrers(const CatalogSnapshot& snapshot, EntryId parent) {
  std::vector<Referrer> referrers;
  for (const auto& [id, entry] : snapshot.definitions()->entries) {
    for (const KeyDefinition& key : entry->table.keys) {
      if (key.kind == KeyKind::kForeign && key.parent_table == parent) referrers.push_back({entry.get(), &key});
    }
  }
  return referrers;
}

void find_orphans(const CatalogSnapshot& before, const CatalogSnapshot& after, const Referrer& referrer,
                  std::span<const RowId> rows, Arena& arena,
                  FunctionRef<void(const Batch&, std::size_t, RowId)> found) {
  const EntryId parent_id = referrer.key->parent_table;
  const KeyDefinition& key = after.find(parent_id)->table.key(referrer.key->parent_key_id);
  // If the table or the columns are new, so is the foreign key, and check_whole_key() sees to it.
  const EntryPtr earlier = before.find(parent_id);
  const auto existed = [&](std::uint32_t column_id) {
    return std::ranges::count(earlier->table.columns, column_id, &ColumnDefinition::id) > 0;
  };
  if (!earlier || !std::ranges::all_of(key.column_ids, existed)) return;

  Batch values = fetch_key(earlier->table, *before.table(parent_id), key, rows, arena);
  filter_batch(values, find_missing(*after.table(parent_id), key.id, values, arena), arena);
  if (values.row_count == 0) return;
  after.table(referrer.table->id)
      ->look_up(referrer.key->id, values, [&](std::size_t i, RowId row) { found(values, i, row); }, arena);
}

}  // namespace tiercel
