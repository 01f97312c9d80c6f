// Follows what other processes have committed to a store's file.
#pragma once

#include "catalog/write_set.h"
#include "storage/file/database_file.h"

namespace tiercel {

struct AppliedNews {
  CatalogSnapshot snapshot;
  // What was written since the snapshot before, by commit number. Commits that a checkpoint has swallowed count as one.
  std::vector<std::pair<std::uint64_t, WriteSet>> commits;
};

AppliedNews apply_news(const FileNews& news, const CatalogSnapshot& known, const std::string& path,
                       const StorageContext& context);

}  // namespace tiercel
