// duckdb_tables() and its kin, and sqlite_master.
#include <algorithm>

#include <fmt/format.h>

#include "binder/inspection/catalog_objects.h"
#include "binder/inspection/computed_tables.h"
#include "catalog/sequence.h"
#include "common/keyword_list.h"
#include "common/keywords.h"
#include "formats/table_functions.h"
#include "functions/aggregate/aggregate_function.h"
#include "functions/window/window_function.h"

namespace tiercel::binding {
namespace {

constexpr std::nullopt_t kNull = std::nullopt;

std::vector<CatalogObject> all(EntryKind kind, const Listing& listing) {
  return list_objects({kind}, listing.context().session);
}

void list_database_rows(Listing& listing) {
  for (const CatalogObject& main : list_databases(listing.context().session)) {
    const StoreOptions& options = main.transaction->store()->options();
    listing.add({main.database, main.database_oid, options.path.empty() ? Cell(kNull) : Cell(options.path), kNull,
                 main.is_temporary, "tiercel", options.read_only});
  }
}

void list_schemas(Listing& listing) {
  for (const CatalogObject& schema : all(EntryKind::kSchema, listing)) {
    const bool is_main = schema.entry->id == kMainSchema;
    listing.add({schema.oid(), schema.database, schema.database_oid, schema.schema, kNull, is_main,
                 is_main ? Cell(kNull) : Cell(definition_sql(schema))});
  }
}

void list_tables(Listing& listing) {
  for (const CatalogObject& table : all(EntryKind::kTable, listing)) {
    const TableDefinition& definition = table.entry->table;
    listing.add({table.database, table.database_oid, table.schema, table.schema_oid(), table.entry->name, table.oid(),
                 kNull, false, table.is_temporary,
                 std::ranges::count(definition.keys, KeyKind::kPrimary, &KeyDefinition::kind),
                 table.transaction->view().table(table.entry->id)->row_count(), definition.columns.size(),
                 definition.keys.size(), definition.checks.size(), definition_sql(table)});
  }
}

void list_views(Listing& listing) {
  for (const CatalogObject& view : all(EntryKind::kView, listing)) {
    listing.add({view.database, view.database_oid, view.schema, view.schema_oid(), view.entry->name, view.oid(), kNull,
                 false, view.is_temporary, columns_of(view, listing.context()).size(), definition_sql(view)});
  }
}

void list_columns(Listing& listing) {
  for (const CatalogObject& table : list_objects({EntryKind::kTable, EntryKind::kView}, listing.context().session)) {
    std::size_t number = 0;
    for (const ColumnDefinition& column : columns_of(table, listing.context())) {
      const NumericTraits numeric = numeric_traits(column.type);
      listing.add({table.database, table.database_oid, table.schema, table.schema_oid(), table.entry->name, table.oid(),
                   column.name, ++number, kNull, false, default_text(column), !column.not_null, column.type.name(),
                   kNull, numeric.precision, numeric.radix, numeric.scale});
    }
  }
}

void list_indexes(Listing& listing) {
  for (const CatalogObject& table : all(EntryKind::kTable, listing)) {
    const TableDefinition& definition = table.entry->table;
    for (const KeyDefinition& key : definition.keys) {
      if (!key.is_index()) continue;
      listing.add({table.database, table.database_oid, table.schema, table.schema_oid(), key.name, table.entry->name,
                   table.oid(), kNull, key.is_unique(), false,
                   list_text(column_names(definition, definition.positions_of(key))), index_sql(table, key)});
    }
  }
}

void list_constraints(Listing& listing) {
  for (const CatalogObject& table : all(EntryKind::kTable, listing)) {
    std::size_t index = 0;
    for (const ConstraintInfo& constraint : constraints_of(table)) {
      std::vector<std::string> positions;
      for (const std::size_t position : constraint.columns) positions.push_back(std::to_string(position));
      listing.add({table.database, table.database_oid, table.schema, table.schema_oid(), table.entry->name, table.oid(),
                   index++, constraint.type, constraint.text, constraint.condition, list_text(positions),
                   list_text(column_names(table.entry->table, constraint.columns)), constraint.name, constraint.parent,
                   list_text(constraint.parent_columns)});
    }
  }
}

void list_sequences(Listing& listing) {
  for (const CatalogObject& object : all(EntryKind::kSequence, listing)) {
    const SequenceDefinition& definition = object.entry->sequence;
    const Sequence sequence(object.transaction->view(), object.entry);
    listing.add({object.database, object.database_oid, object.schema, object.schema_oid(), object.entry->name,
                 object.oid(), kNull, object.is_temporary, definition.start, definition.min, definition.max,
                 definition.increment, definition.cycle,
                 sequence.has_value() ? Cell(sequence.current_value()) : Cell(kNull), definition_sql(object)});
  }
}

void list_settings(Listing& listing) {
  const SettingsReader& settings = listing.context().settings;
  for (const std::string_view name : settings.setting_names()) {
    const Value value = settings.setting_value(name);
    listing.add({name, value.to_string(), value.type().name(), "GLOBAL"});
  }
}

void list_secrets(Listing& listing) {
  for (const SecretSummary& secret : listing.context().settings.secrets()) {
    listing.add({secret.name, secret.type, secret.provider, false, "memory",
                 fmt::format("[{}]", fmt::join(secret.scope, ", ")), secret.options});
  }
}

void list_gpu_devices(Listing& listing) {
  for (const GpuStatus& gpu : listing.context().settings.gpu_devices()) {
    listing.add({gpu.ordinal, gpu.name, gpu.architecture, gpu.memory_bytes, gpu.limit_bytes, gpu.used_bytes,
                 gpu.cached_bytes, gpu.status});
  }
}

void list_keywords(Listing& listing) {
  // In the order of WordClass.
  constexpr std::string_view kCategories[] = {"unreserved", "type_function", "reserved"};
  for (const std::string_view word : syntax::all_keywords()) {
    listing.add({word, kCategories[static_cast<std::size_t>(syntax::classify_word(word))]});
  }
}

void list_functions(Listing& listing) {
  const auto add = [&](const FunctionInfo& info, std::string_view type) {
    listing.add({info.name, kNull, type, info.doc});
    for (const std::string_view alias : info.aliases) listing.add({alias, info.name, type, info.doc});
  };
  for (const FunctionInfo* scalar : listing.context().functions.scalar_functions()) add(*scalar, "scalar");
  for (const AggregateFunction& aggregate : aggregate_functions()) add(aggregate.info, "aggregate");
  for (const WindowFunction& window : window_functions()) add(window.info, "window");
  for (const TableFunction& table : table_functions()) listing.add({table.name, kNull, "table", kNull});
}

void list_sqlite_master(Listing& listing) {
  for (const CatalogObject& object : list_objects({EntryKind::kTable, EntryKind::kView}, listing.context().session)) {
    const std::string& name = object.entry->name;
    listing.add({kind_name(object.entry->kind), name, name, 0, definition_sql(object)});
    for (const KeyDefinition& key : object.entry->table.keys) {
      if (key.is_index()) listing.add({"index", key.name, name, 0, index_sql(object, key)});
    }
  }
}

#define TIERCEL_SCHEMA_COLUMNS "database_name, database_oid BIGINT, schema_name, schema_oid BIGINT, "

constexpr ComputedTable kTables[] = {
    {"duckdb_databases", "database_name, database_oid BIGINT, path, comment, internal BOOLEAN, type, readonly BOOLEAN",
     list_database_rows},
    {"duckdb_schemas", "oid BIGINT, database_name, database_oid BIGINT, schema_name, comment, internal BOOLEAN, sql",
     list_schemas},
    {"duckdb_tables",
     TIERCEL_SCHEMA_COLUMNS "table_name, table_oid BIGINT, comment, internal BOOLEAN, temporary BOOLEAN, "
                            "has_primary_key BOOLEAN, estimated_size BIGINT, column_count BIGINT, index_count BIGINT, "
                            "check_constraint_count BIGINT, sql",
     list_tables},
    {"duckdb_views",
     TIERCEL_SCHEMA_COLUMNS "view_name, view_oid BIGINT, comment, internal BOOLEAN, temporary BOOLEAN, "
                            "column_count BIGINT, sql",
     list_views},
    {"duckdb_columns",
     TIERCEL_SCHEMA_COLUMNS "table_name, table_oid BIGINT, column_name, column_index INTEGER, comment, "
                            "internal BOOLEAN, column_default, is_nullable BOOLEAN, data_type, "
                            "character_maximum_length INTEGER, numeric_precision INTEGER, "
                            "numeric_precision_radix INTEGER, numeric_scale INTEGER",
     list_columns},
    {"duckdb_indexes",
     TIERCEL_SCHEMA_COLUMNS "index_name, table_name, table_oid BIGINT, comment, is_unique BOOLEAN, "
                            "is_primary BOOLEAN, expressions, sql",
     list_indexes},
    {"duckdb_constraints",
     TIERCEL_SCHEMA_COLUMNS "table_name, table_oid BIGINT, constraint_index BIGINT, constraint_type, constraint_text, "
                            "expression, constraint_column_indexes, constraint_column_names, constraint_name, "
                            "referenced_table, referenced_column_names",
     list_constraints},
    {"duckdb_sequences",
     TIERCEL_SCHEMA_COLUMNS "sequence_name, sequence_oid BIGINT, comment, temporary BOOLEAN, start_value BIGINT, "
                            "min_value BIGINT, max_value BIGINT, increment_by BIGINT, cycle BOOLEAN, "
                            "last_value BIGINT, sql",
     list_sequences},
    {"duckdb_keywords", "keyword_name, keyword_category", list_keywords},
    {"duckdb_functions", "function_name, alias_of, function_type, description", list_functions},
    {"duckdb_settings", "name, value, input_type, scope", list_settings},
    {"duckdb_secrets", "name, type, provider, persistent BOOLEAN, storage, scope, secret_string", list_secrets},
    {"gpu_devices",
     "id INTEGER, name, architecture, memory_bytes BIGINT, limit_bytes BIGINT, used_bytes BIGINT, "
     "cached_bytes BIGINT, status",
     list_gpu_devices},
    {"sqlite_master", "type, name, tbl_name, rootpage INTEGER, sql", list_sqlite_master},
};

}  // namespace

std::span<const ComputedTable> duckdb_catalog_tables() { return kTables; }

}  // namespace tiercel::binding
