#include "catalog/store_news.h"

#include "catalog/store_records.h"
#include "common/error.h"

namespace tiercel {
namespace {

WriteSet difference(const CatalogSnapshot& known, const CatalogSnapshot& latest) {
  WriteSet writes;
  for (const auto& [id, entry] : known.definitions()->entries) {
    if (!latest.find(id)) writes.defined.insert(id);
  }
  for (const auto& [id, entry] : latest.definitions()->entries) {
    const EntryPtr earlier = known.find(id);
    if (!earlier || *earlier != *entry) writes.define(*entry, earlier.get());
  }
  for (const CatalogSnapshot::TableState& table : latest.tables()) {
    if (table.changed_in > known.commit_number) writes.opaque_tables.insert(table.id);
  }
  return writes;
}

// Statements that are bound already draw from the known counters.
void keep_counters(const CatalogSnapshot& known, CatalogSnapshot& latest) {
  for (const auto& [id, counter] : known.definitions()->counters) {
    if (!latest.definitions()->counters.contains(id)) continue;
    advance_counter(*counter, latest.counter(id)->load());
    latest.set_counter(id, counter);
  }
}

}  // namespace

AppliedNews apply_news(const FileNews& news, const CatalogSnapshot& known, const std::string& path,
                       const StorageContext& context) {
  AppliedNews applied{news.checkpoint ? read_checkpoint_record(*news.checkpoint, path, context) : known};
  CatalogSnapshot& snapshot = applied.snapshot;
  if (news.checkpoint) keep_counters(known, snapshot);
  if (snapshot.commit_number > known.commit_number) {
    applied.commits.emplace_back(snapshot.commit_number, difference(known, snapshot));
  }
  for (const Record& record : news.commits) {
    WriteSet writes = redo_commit_record(record, path, snapshot, context);
    if (snapshot.commit_number > known.commit_number)
      applied.commits.emplace_back(snapshot.commit_number, std::move(writes));
  }
  if (snapshot.commit_number < known.commit_number) {
    throw Error(ErrorCode::kCorruptFile, "\"{}\" is damaged: it had {} commits, and now has {}", path,
                known.commit_number, snapshot.commit_number);
  }
  return applied;
}

}  // namespace tiercel
