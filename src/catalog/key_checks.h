// Checks unique and foreign keys against the indexes, which already hold the rows in question. A broken key throws
// kConstraint, naming the key and the offending values. A key with a NULL in it breaks nothing (MATCH SIMPLE).
#pragma once

#include "catalog/write_set.h"
#include "common/scheduler.h"

namespace tiercel {

// Checks every key that the changes from `before` to `after` could have broken, in the changed tables and in those
// that refer to them. It runs at the end of a statement, and again at a commit that merges with other commits.
void check_changed_keys(const CatalogSnapshot& before, const CatalogSnapshot& after,
                        const std::map<EntryId, TableChanges>& changes, MemoryPool& memory,
                        Scheduler* scheduler = nullptr);

// Checks one key over all of a table's rows, when the key is new.
void check_whole_key(const CatalogSnapshot& snapshot, EntryId table, std::uint32_t key_id, MemoryPool& memory,
                     Scheduler* scheduler = nullptr);

// Checks the keys of rows that were just appended to one table. Once it is warm it allocates nothing. It holds for as
// long as the table's entry is the same, and one thread uses it at a time.
class NewKeyChecker {
 public:
  explicit NewKeyChecker(EntryPtr table);

  // `rows` has all of the table's columns, and `after` has the rows.
  void check(const CatalogSnapshot& after, const Batch& rows, Arena& arena);

 private:
  struct Key {
    const KeyDefinition* definition;
    std::vector<std::size_t> positions;
  };

  EntryPtr table_;
  std::vector<Key> keys_;
  Batch values_;
};

// The key's columns in up to kBatchRows rows that the table has.
Batch fetch_key(const TableDefinition& definition, const Table& table, const KeyDefinition& key,
                std::span<const RowId> rows, Arena& arena);

// A foreign key, and the table that has it.
struct Referrer {
  const CatalogEntry* table;
  const KeyDefinition* key;
};
std::vector<Referrer> find_referrers(const CatalogSnapshot& snapshot, EntryId parent);

// Takes the values that `rows` of the referrer's parent had in `before`. For each that the parent no longer has in
// `after`, calls found(keys, i, row) with every row of the referrer that still refers to row i of `keys`.
void find_orphans(const CatalogSnapshot& before, const CatalogSnapshot& after, const Referrer& referrer,
                  std::span<const RowId> rows, Arena& arena, FunctionRef<void(const Batch&, std::size_t, RowId)> found);

}  // namespace tiercel
