// The views of information_schema, with the columns that mean something here.
#include "binder/inspection/catalog_objects.h"
#include "binder/inspection/computed_tables.h"

namespace tiercel::binding {
namespace {

void list_schemata(Listing& listing) {
  for (const CatalogObject& schema : list_objects({EntryKind::kSchema}, listing.context().session)) {
    listing.add({schema.database, schema.schema});
  }
}

void list_tables(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable, EntryKind::kView}, listing.context().session)) {
    const bool is_view = table.entry->kind == EntryKind::kView;
    const char* table_type = table.is_temporary ? "LOCAL TEMPORARY" : "BASE TABLE";
    listing.add(
        {table.database, table.schema, table.entry->name, is_view ? "VIEW" : table_type, is_view ? "NO" : "YES"});
  }
}

void list_columns(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable, EntryKind::kView}, listing.context().session)) {
    std::size_t number = 0;
    for (const ColumnDefinition& column : columns_of(table, listing.context())) {
      const NumericTraits numeric = numeric_traits(column.type);
      listing.add({table.database, table.schema, table.entry->name, column.name, ++number, default_text(column),
                   column.not_null ? "NO" : "YES", column.type.name(), std::nullopt, numeric.precision, numeric.radix,
                   numeric.scale});
    }
  }
}

void list_table_constraints(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable}, listing.context().session)) {
    for (const ConstraintInfo& constraint : constraints_of(table)) {
      listing.add({table.database, table.schema, constraint.name, table.database, table.schema, table.entry->name,
                   constraint.type == "NOT NULL" ? "CHECK" : constraint.type, "NO", "NO", "YES", "YES"});
    }
  }
}

void list_key_column_usage(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable}, listing.context().session)) {
    const TableDefinition& definition = table.entry->table;
    for (const KeyDefinition& key : definition.keys) {
      if (key.is_index()) continue;
      std::size_t number = 0;
      for (const std::string& column : column_names(definition, definition.positions_of(key))) {
        ++number;
        listing.add({table.database, table.schema, key.name, table.database, table.schema, table.entry->name, column,
                     number, key.kind == KeyKind::kForeign ? Cell(number) : Cell(std::nullopt)});
      }
    }
  }
}

constexpr ComputedTable kTables[] = {
    {"information_schema.schemata", "catalog_name, schema_name", list_schemata},
    {"information_schema.tables", "table_catalog, table_schema, table_name, table_type, is_insertable_into",
     list_tables},
    {"information_schema.columns",
     "table_catalog, table_schema, table_name, column_name, ordinal_position INTEGER, column_default, is_nullable, "
     "data_type, character_maximum_length INTEGER, numeric_precision INTEGER, numeric_precision_radix INTEGER, "
     "numeric_scale INTEGER",
     list_columns},
    {"information_schema.table_constraints",
     "constraint_catalog, constraint_schema, constraint_name, table_catalog, table_schema, table_name, "
     "constraint_type, is_deferrable, initially_deferred, enforced, nulls_distinct",
     list_table_constraints},
    {"information_schema.key_column_usage",
     "constraint_catalog, constraint_schema, constraint_name, table_catalog, table_schema, table_name, column_name, "
     "ordinal_position BIGINT, position_in_unique_constraint BIGINT",
     list_key_column_usage},
};

}  // namespace

std::span<const ComputedTable> information_schema_tables() { return kTables; }

}  // namespace tiercel::binding
