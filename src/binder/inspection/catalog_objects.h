// What the computed tables have in common: the objects of all databases, their columns, constraints and SQL text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binder/binder.h"

namespace tiercel::binding {

struct CatalogObject : Located {
  std::string database;
  std::string schema;  // Its own name, for a schema.
  // Unique across the databases, until one is attached or detached.
  std::uint64_t database_oid = 0;
  bool is_temporary = false;

  std::uint64_t oid() const { return database_oid + entry->id; }
  std::uint64_t schema_oid() const { return database_oid + entry->schema; }
};

// Ordered by database, schema and name. The temporary database is among them once the session has used it.
std::vector<CatalogObject> list_objects(std::initializer_list<EntryKind> kinds, Session& session);
// The schema "main" of each database.
std::vector<CatalogObject> list_databases(Session& session);

// Of a table, or of a view, which has none if it no longer binds.
std::vector<ColumnDefinition> columns_of(const Located& object, const BindContext& context);
std::optional<std::string> default_text(const ColumnDefinition& column);

struct NumericTraits {
  std::optional<int> precision;
  std::optional<int> radix;
  std::optional<int> scale;
};
NumericTraits numeric_traits(Type type);

struct ConstraintInfo {
  std::string name;
  std::string_view type;  // "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK" or "NOT NULL".
  std::string text;
  std::vector<std::size_t> columns;
  std::optional<std::string> condition;
  std::optional<std::string> parent;
  std::vector<std::string> parent_columns;
};
std::vector<ConstraintInfo> constraints_of(const Located& table);

std::vector<std::string> column_names(const TableDefinition& table, std::span<const std::size_t> positions);
// Stands in for a list, as DuckDB prints one: [a, b].
std::string list_text(std::span<const std::string> items);

// The CREATE statement of an entry, and that of an index.
std::string definition_sql(const CatalogObject& object);
std::string index_sql(const CatalogObject& table, const KeyDefinition& index);

}  // namespace tiercel::binding
