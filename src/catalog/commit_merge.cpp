#include "catalog/commit_merge.h"

#include "catalog/key_checks.h"

namespace tiercel {
namespace {

void merge_definitions(CatalogSnapshot& merged, const CatalogSnapshot& own, const WriteSet& writes,
                       const StorageContext& context) {
  for (const EntryId id : writes.defined) {
    const EntryPtr entry = own.find(id);
    if (!entry) {
      merged.erase(id);
      continue;
    }
    // Nobody else has changed the rows of a table whose definition this transaction holds.
    merged.put(entry, context, entry->kind == EntryKind::kTable ? own.table(id) : nullptr);
    if (entry->kind == EntryKind::kSequence) merged.set_counter(id, own.counter(id));
  }
}

void check_keys_again(const CatalogSnapshot& head, const MergedCommit& merged, const WriteSet& writes,
                      MemoryPool& memory) {
  check_changed_keys(head, merged.snapshot, merged.changes, memory);
  for (const EntryId id : writes.defined) {
    const EntryPtr entry = merged.snapshot.find(id);
    if (!entry) continue;
    for (const KeyDefinition& key : entry->table.keys) {
      if (key.kind == KeyKind::kForeign) check_whole_key(merged.snapshot, id, key.id, memory);
    }
  }
}

}  // namespace

MergedCommit merge_commit(const CatalogSnapshot& head, const CatalogSnapshot& base, const CatalogSnapshot& own,
                          const WriteSet& writes, const StorageContext& context) {
  MergedCommit merged{head};
  merged.snapshot.commit_number = head.commit_number + 1;
  merge_definitions(merged.snapshot, own, writes, context);

  for (const auto& [id, changes] : writes.tables) {
    if (!own.find(id)) continue;
    CatalogSnapshot::TableState& table = merged.snapshot.table_state(id);
    table.changed_in = merged.snapshot.commit_number;
    TableChanges& final_changes = merged.changes.emplace(id, changes).first->second;
    if (writes.defined.contains(id)) continue;
    final_changes.first_new_row = table.version->next_row_id();
    table.version =
        table.version == base.table(id) ? own.table(id) : table.version->merge_changes(*own.table(id), changes);
  }
  if (head.commit_number != base.commit_number) check_keys_again(head, merged, writes, *context.memory);
  return merged;
}

}  // namespace tiercel
