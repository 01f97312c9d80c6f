// Finds all that deleting some rows entails through ON DELETE CASCADE and SET NULL. It changes nothing, meets each row
// once, and does not recurse, so cycles and chains of any length are fine.
#pragma once

#include <map>

#include "catalog/snapshot.h"
#include "execution/query_context.h"

namespace tiercel {

struct Cascade {
  // With the rows that it began from.
  std::map<EntryId, RowIdSet> deleted;
  // The rows whose foreign key becomes NULL, by table and key. Some may be deleted too.
  std::map<std::pair<EntryId, std::uint32_t>, RowIdSet> orphaned;
};

Cascade follow_cascade(const CatalogSnapshot& snapshot, EntryId table, RowIdSet rows, QueryContext& context);

}  // namespace tiercel
