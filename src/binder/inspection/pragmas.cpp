// The table functions behind SHOW and the PRAGMAs that return rows.
#include <algorithm>

#include "binder/inspection/catalog_objects.h"
#include "binder/inspection/computed_tables.h"
#include "binder/names.h"
#include "common/size_text.h"

namespace tiercel::binding {
namespace {

// Those in the schema that the argument names, or else those that a bare name reaches.
void list_show_tables(Listing& listing) {
  Session& session = listing.context().session;
  std::vector<SchemaName> schemas = session.search_path();
  if (listing.argument) {
    const Located schema = session.find_schema(split_qualified_name(*listing.argument));
    schemas = {{schema.transaction->store()->name(), schema.entry->name}};
  }
  std::vector<std::string> names;
  for (const CatalogObject& table : list_objects({EntryKind::kTable, EntryKind::kView}, session)) {
    const auto holds_it = [&](const SchemaName& in) {
      return in.database == table.database && in.schema == table.schema;
    };
    if (std::ranges::any_of(schemas, holds_it)) names.push_back(table.entry->name);
  }
  std::ranges::sort(names);
  for (const std::string& name : names) listing.add({name});
}

void list_all_tables(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable, EntryKind::kView}, listing.context().session)) {
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const ColumnDefinition& column : columns_of(table, listing.context())) {
      names.push_back(column.name);
      types.push_back(column.type.name());
    }
    listing.add(
        {table.database, table.schema, table.entry->name, list_text(names), list_text(types), table.is_temporary});
  }
}

std::vector<CatalogObject> attached_databases(const Listing& listing) {
  std::vector<CatalogObject> databases = list_databases(listing.context().session);
  std::erase_if(databases, [](const CatalogObject& main) { return main.is_temporary; });
  return databases;
}

void list_show_databases(Listing& listing) {
  for (const CatalogObject& main : attached_databases(listing)) listing.add({main.database});
}

void list_show_schemas(Listing& listing) {
  Session& session = listing.context().session;
  const SchemaName& current = session.current_schema();
  for (const CatalogObject& schema : list_objects({EntryKind::kSchema}, session)) {
    if (schema.is_temporary) continue;
    listing.add(
        {schema.database, schema.schema, schema.database == current.database && schema.schema == current.schema});
  }
}

void list_database_files(Listing& listing) {
  for (const CatalogObject& main : attached_databases(listing)) {
    const std::string& path = main.transaction->store()->options().path;
    listing.add({main.database_oid, main.database, path.empty() ? Cell(std::nullopt) : Cell(path)});
  }
}

void list_database_sizes(Listing& listing) {
  const BindContext& context = listing.context();
  for (const CatalogObject& main : attached_databases(listing)) {
    const StoreSize size = main.transaction->store()->size();
    listing.add({main.database, size_text(size.file_bytes), size_text(size.log_bytes),
                 size_text(context.memory.used_bytes()), context.settings.setting_value("memory_limit").to_string(),
                 size.file_bytes, size.log_bytes});
  }
}

void list_table_info(Listing& listing) {
  const Located table = listing.named_table();
  std::size_t position = 0;
  for (const ColumnDefinition& column : columns_of(table, listing.context())) {
    const bool is_primary = std::ranges::any_of(table.entry->table.keys, [&](const KeyDefinition& key) {
      return key.kind == KeyKind::kPrimary && key.has_column(column.id);
    });
    listing.add({position++, column.name, column.type.name(), column.not_null, default_text(column), is_primary});
  }
}

constexpr ComputedTable kTables[] = {
    {"pragma_show_tables", "name", list_show_tables, ComputedTable::Argument::kOptional},
    {"pragma_show_tables_expanded", "database, schema, name, column_names, column_types, temporary BOOLEAN",
     list_all_tables},
    {"pragma_show_databases", "database_name", list_show_databases},
    {"pragma_show_schemas", "database_name, schema_name, current BOOLEAN", list_show_schemas},
    {"pragma_database_list", "seq BIGINT, name, file", list_database_files},
    {"pragma_database_size",
     "database_name, database_size, wal_size, memory_usage, memory_limit, database_bytes BIGINT, wal_bytes BIGINT",
     list_database_sizes},
    {"pragma_table_info", "cid INTEGER, name, type, notnull BOOLEAN, dflt_value, pk BOOLEAN", list_table_info,
     ComputedTable::Argument::kRequired},
};

}  // namespace

std::span<const ComputedTable> pragma_tables() { return kTables; }

}  // namespace tiercel::binding
