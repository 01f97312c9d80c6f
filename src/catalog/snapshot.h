// One store at one moment: its definitions, and a version of each table. Once it is shared it never changes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/entry.h"

namespace tiercel {

// Tables and views share a namespace. Schemas and sequences each have their own.
struct EntryName {
  EntryName(EntryKind kind, EntryId schema, std::string_view name);
  explicit EntryName(const CatalogEntry& entry) : EntryName(entry.kind, entry.schema, entry.name) {}
  auto operator<=>(const EntryName&) const = default;

  EntryId schema;
  EntryKind space;
  std::string lower_name;
};

// Snapshots share one of these until a definition changes, so its address tells whether a binding still holds.
struct Definitions {
  std::map<EntryId, EntryPtr> entries;  // In order of creation.
  std::map<EntryName, EntryId> names;
  std::map<EntryId, std::shared_ptr<SequenceCounter>> counters;
};

class CatalogSnapshot {
 public:
  struct TableState {
    EntryId id;
    TablePtr version;
    std::uint64_t changed_in = 0;  // The last commit that changed its rows.
  };

  // Has only the schema "main".
  CatalogSnapshot();

  // Both return null if there is none. Asking for a table also finds a view, and the other way round.
  EntryPtr find(EntryKind kind, EntryId schema, std::string_view name) const;
  EntryPtr find(EntryId id) const;
  // An index is a part of its table, but its name is unique in the schema. Null if there is none.
  EntryPtr find_table_with_index(EntryId schema, std::string_view index_name) const;
  // Both exist.
  const TablePtr& table(EntryId id) const { return table_state(id).version; }
  const std::shared_ptr<SequenceCounter>& counter(EntryId id) const { return definitions_->counters.at(id); }

  const std::shared_ptr<const Definitions>& definitions() const { return definitions_; }
  const std::vector<TableState>& tables() const { return tables_; }
  const TableState& table_state(EntryId id) const;

  // Adds the entry, or replaces the one of its id. For a table, `version` has its shape; if that is null, the table is
  // made empty or reshaped.
  void put(EntryPtr entry, const StorageContext& context, TablePtr version = nullptr);
  void erase(EntryId id);
  TableState& table_state(EntryId id);
  void set_counter(EntryId id, std::shared_ptr<SequenceCounter> counter);

  std::uint64_t commit_number = 0;
  EntryId next_entry_id = kMainSchema + 1;

 private:
  Definitions& edit_definitions();

  std::shared_ptr<const Definitions> definitions_;
  std::vector<TableState> tables_;  // By id.
};
using SnapshotPtr = std::shared_ptr<const CatalogSnapshot>;

}  // namespace tiercel
