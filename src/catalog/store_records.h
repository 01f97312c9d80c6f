// A store's checkpoint and log records. docs/file-format.md specifies them.
#pragma once

#include "catalog/commit_merge.h"

namespace tiercel {

// Every table is a version that Table::checkpoint() returned.
Record write_checkpoint_record(const CatalogSnapshot& snapshot);
CatalogSnapshot read_checkpoint_record(const Record& record, const std::string& path, const StorageContext& context);

Record write_commit_record(const MergedCommit& commit, const WriteSet& writes);
// Turns the snapshot into the next one, and returns what that commit wrote.
WriteSet redo_commit_record(const Record& record, const std::string& path, CatalogSnapshot& snapshot,
                            const StorageContext& context);

// Raises the counter to `count`, if it is lower.
void advance_counter(SequenceCounter& counter, std::uint64_t count);

}  // namespace tiercel
