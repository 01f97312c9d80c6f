#pragma once

#include "catalog/write_set.h"

namespace tiercel {

struct MergedCommit {
  CatalogSnapshot snapshot;
  // How its tables differ from those of the head. New rows have the ids that they will keep.
  std::map<EntryId, TableChanges> changes;
};

// The commit that follows `head`, for a transaction that made `own` from `base` and conflicts with none since.
// Throws kConstraint if its rows and those of the commits in between together break a key.
MergedCommit merge_commit(const CatalogSnapshot& head, const CatalogSnapshot& base, const CatalogSnapshot& own,
                          const WriteSet& writes, const StorageContext& context);

}  // namespace tiercel
