#include "execution/write/cascade.h"

#include <algorithm>

#include "catalog/key_checks.h"
#include "catalog/row_runs.h"

namespace tiercel {
namespace {

class CascadeSearch {
 public:
  CascadeSearch(const CatalogSnapshot& snapshot, QueryContext& context)
      : snapshot_(snapshot), context_(context), found_(context.scheduler.thread_count()) {}

  Cascade run(EntryId table, RowIdSet rows) {
    Arena arena(context_.memory);
    const RowIdSet& first_rows = cascade_.deleted[table] = std::move(rows);
    if (!referrers_of(table).empty()) follow(table, list_row_ids(first_rows, arena));
    while (!pending_.empty()) {
      auto next = pending_.extract(pending_.begin());
      std::ranges::sort(next.mapped());
      follow(next.key(), next.mapped());
    }
    return std::move(cascade_);
  }

 private:
  // Only those that act on a delete.
  const std::vector<Referrer>& referrers_of(EntryId table) {
    const auto [entry, is_new] = referrers_.try_emplace(table);
    if (is_new) {
      entry->second = find_referrers(snapshot_, table);
      std::erase_if(entry->second, [](const Referrer& other) { return other.key->on_delete == OnDelete::kRefuse; });
    }
    return entry->second;
  }

  void follow(EntryId parent, std::span<const RowId> rows) {
    for (const Referrer& referrer : referrers_of(parent)) {
      find_children(referrer, rows);
      for (std::vector<RowId>& children : found_) {
        if (!children.empty()) take_children(referrer, children);
        children.clear();
      }
    }
  }

  void find_children(const Referrer& referrer, std::span<const RowId> parents) {
    const TableDefinition& definition = snapshot_.find(referrer.key->parent_table)->table;
    const KeyDefinition& key = definition.key(referrer.key->parent_key_id);
    const Table& parent = *snapshot_.table(referrer.key->parent_table);
    const Table& child = *snapshot_.table(referrer.table->id);
    visit_runs(parents, context_.memory, &context_.scheduler,
               [&](std::span<const RowId> run, Arena& arena, std::size_t worker) {
                 context_.check_interrupt();
                 child.look_up(
                     referrer.key->id, fetch_key(definition, parent, key, run, arena),
                     [&](std::size_t, RowId row) { found_[worker].push_back(row); }, arena);
               });
  }

  void take_children(const Referrer& referrer, std::vector<RowId>& children) {
    const EntryId table = referrer.table->id;
    if (referrer.key->on_delete == OnDelete::kSetNull) {
      cascade_.orphaned[{table, referrer.key->id}].insert(children);
      return;
    }
    RowIdSet& deleted = cascade_.deleted[table];
    std::erase_if(children, [&](RowId row) { return deleted.contains(row); });
    deleted.insert(children);
    if (children.empty() || referrers_of(table).empty()) return;
    std::vector<RowId>& pending = pending_[table];
    pending.insert(pending.end(), children.begin(), children.end());
  }

  const CatalogSnapshot& snapshot_;
  QueryContext& context_;
  Cascade cascade_;
  std::map<EntryId, std::vector<Referrer>> referrers_;
  std::map<EntryId, std::vector<RowId>> pending_;  // Deleted rows whose children are yet to be found.
  std::vector<std::vector<RowId>> found_;          // By worker.
};

}  // namespace

Cascade follow_cascade(const CatalogSnapshot& snapshot, EntryId table, RowIdSet rows, QueryContext& context) {
  return CascadeSearch(snapshot, context).run(table, std::move(rows));
}

}  // namespace tiercel
