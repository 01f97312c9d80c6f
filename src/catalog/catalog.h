// The tables and views of a database. A CatalogSnapshot never changes; a statement reads one, and publishes its change
// in one step at its end, so a statement that fails changes nothing. Names ignore ASCII case.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/function_ref.h"
#include "storage/table.h"

namespace tiercel {

struct ColumnRules {
  bool not_null = false;
  std::optional<std::string> default_sql;
};

// A table or a view.
struct CatalogEntry {
  std::string name;      // As it was written.
  std::uint64_t id = 0;  // Given by CatalogSnapshot::create(), and kept while the rows change.

  std::shared_ptr<const Table> table;     // Null for a view.
  std::vector<ColumnRules> column_rules;  // One for each column of a table.

  std::string view_sql;                        // The view's SELECT.
  std::vector<std::string> view_column_names;  // The names in CREATE VIEW v(a, b), if any.

  bool is_view() const { return table == nullptr; }
};

class CatalogSnapshot {
 public:
  // Null if there is none.
  std::shared_ptr<const CatalogEntry> find(std::string_view name) const;
  std::vector<std::string> names() const;

  // Adds the entry under a new id, in place of any other of its name.
  void create(CatalogEntry entry);
  // Gives the table of this name and id a new version. Throws kConflict if it was dropped or replaced meanwhile.
  void append(std::string_view name, std::uint64_t id, std::vector<RowGroupPtr> row_groups);
  void drop(std::string_view name);

 private:
  std::map<std::string, std::shared_ptr<const CatalogEntry>, std::less<>> entries_;
  std::uint64_t next_id_ = 1;
};

// Safe for any number of threads.
class Catalog {
 public:
  Catalog();

  std::shared_ptr<const CatalogSnapshot> snapshot() const;
  // Applies `change` to a copy of the latest snapshot, and publishes that unless `change` throws.
  void commit(FunctionRef<void(CatalogSnapshot&)> change);

 private:
  std::mutex commit_mutex_;            // Writers take turns.
  mutable std::mutex snapshot_mutex_;  // Guards current_, for no longer than it takes to copy it.
  std::shared_ptr<const CatalogSnapshot> current_;
};

}  // namespace tiercel
