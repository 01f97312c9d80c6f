// The definition of a schema, table, view or sequence, as plain data. Expressions are kept as SQL text.
// Entries refer to each other, and to columns and keys, by id, so renaming one changes no other.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/table.h"

namespace tiercel {

// Unique within a store, and never used again.
using EntryId = std::uint64_t;
inline constexpr EntryId kNoEntry = 0;
inline constexpr EntryId kMainSchema = 1;

// The values of these enumerations are stored in files.
enum class EntryKind : std::uint8_t { kSchema, kTable, kView, kSequence };

enum class KeyKind : std::uint8_t {
  kPrimary,
  kUnique,
  kUniqueIndex,  // CREATE UNIQUE INDEX
  kIndex,        // CREATE INDEX
  kForeign,
};

enum class OnDelete : std::uint8_t { kRefuse, kCascade, kSetNull };

struct ColumnDefinition {
  std::uint32_t id = 0;  // A column whose type changes gets a new one.
  std::string name;
  Type type;
  bool not_null = false;
  std::optional<std::string> default_sql;

  bool operator==(const ColumnDefinition&) const = default;
};

// Each key has an index of the same id.
struct KeyDefinition {
  std::uint32_t id = 0;
  KeyKind kind = KeyKind::kIndex;
  std::string name;
  std::vector<std::uint32_t> column_ids;

  // kForeign: a unique key, in this store, whose columns have the same types in the same order.
  EntryId parent_table = kNoEntry;
  std::uint32_t parent_key_id = 0;
  OnDelete on_delete = OnDelete::kRefuse;

  bool is_unique() const { return kind <= KeyKind::kUniqueIndex; }
  // Made by CREATE INDEX, and so no constraint.
  bool is_index() const { return kind == KeyKind::kUniqueIndex || kind == KeyKind::kIndex; }
  bool has_column(std::uint32_t column_id) const;
  bool operator==(const KeyDefinition&) const = default;
};

struct CheckDefinition {
  std::string name;
  std::string sql;

  bool operator==(const CheckDefinition&) const = default;
};

struct SortKeyDefinition {
  std::string sql;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKeyDefinition&) const = default;
};

// SORTED BY. It has no keys in a table that is not sorted.
struct SortOrder {
  std::uint32_t id = 0;  // Each SORTED BY gets a new one.
  std::vector<SortKeyDefinition> keys;
  std::vector<std::uint32_t> column_ids;  // Those that the keys use.

  bool has_column(std::uint32_t column_id) const;
  bool operator==(const SortOrder&) const = default;
};

struct TableDefinition {
  std::vector<ColumnDefinition> columns;
  std::vector<KeyDefinition> keys;
  std::vector<CheckDefinition> checks;
  SortOrder order;
  std::uint32_t next_id = 0;  // For columns, keys and orders.

  bool is_sorted() const { return !order.keys.empty(); }
  std::optional<std::size_t> find_column(std::string_view name) const;
  std::size_t position_of(std::uint32_t column_id) const;
  std::vector<std::size_t> positions_of(const KeyDefinition& key) const;
  const KeyDefinition& key(std::uint32_t id) const;
  const KeyDefinition* find_index(std::string_view name) const;
  Schema schema() const;
  TableShape shape() const;

  bool operator==(const TableDefinition&) const = default;
};

struct ViewDefinition {
  std::string sql;                        // Its SELECT.
  std::vector<std::string> column_names;  // Those in CREATE VIEW v(a, b), if any.

  bool operator==(const ViewDefinition&) const = default;
};

struct SequenceDefinition {
  std::int64_t start = 1;
  std::int64_t increment = 1;
  std::int64_t min = 1;
  std::int64_t max = 0;
  bool cycle = false;

  bool operator==(const SequenceDefinition&) const = default;
};

// How many values a sequence has given. It stands outside transactions, so a rollback leaves a gap.
using SequenceCounter = std::atomic<std::uint64_t>;

struct CatalogEntry {
  EntryId id = kNoEntry;
  EntryKind kind = EntryKind::kTable;
  EntryId schema = kNoEntry;  // kNoEntry for a schema.
  std::string name;           // As it was written. Names are compared without ASCII case.
  // The sequences that its defaults use, which cannot be dropped before it.
  std::vector<EntryId> dependencies;

  // The one that the kind names.
  TableDefinition table;
  ViewDefinition view;
  SequenceDefinition sequence;

  // Its schema, its dependencies and the parents of its foreign keys.
  std::vector<EntryId> references() const;

  bool operator==(const CatalogEntry&) const = default;
};
using EntryPtr = std::shared_ptr<const CatalogEntry>;

// "schema", "table", "view" or "sequence".
std::string_view kind_name(EntryKind kind);

void write_entry(const CatalogEntry& entry, RecordWriter& writer);
CatalogEntry read_entry(RecordReader& reader);

}  // namespace tiercel
