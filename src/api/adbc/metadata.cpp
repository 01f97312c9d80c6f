#include "api/adbc/metadata.h"

#include <algorithm>

#include "api/adbc/objects.h"
#include "api/adbc/streams.h"

namespace tiercel::adbc {
namespace {

constexpr std::string_view kTableTypes[] = {"BASE TABLE", "LOCAL TEMPORARY", "VIEW"};

// The fields that the specification declares NOT NULL.
constexpr std::string_view kRequiredFields[] = {
    "info_name",       "table_name", "table_type",     "column_name",
    "constraint_type", "fk_table",   "fk_column_name", "constraint_column_names"};

constexpr std::string_view kInfoType =
    "UNION(string_value VARCHAR, bool_value BOOLEAN, int64_value BIGINT, int32_bitmask INTEGER, "
    "string_list VARCHAR[], int32_to_int32_list_map MAP(INTEGER, INTEGER[]))";

constexpr std::string_view kColumnsType =
    "STRUCT(column_name VARCHAR, ordinal_position INTEGER, remarks VARCHAR, xdbc_data_type SMALLINT, "
    "xdbc_type_name VARCHAR, xdbc_column_size INTEGER, xdbc_decimal_digits SMALLINT, xdbc_num_prec_radix SMALLINT, "
    "xdbc_nullable SMALLINT, xdbc_column_def VARCHAR, xdbc_sql_data_type SMALLINT, xdbc_datetime_sub SMALLINT, "
    "xdbc_char_octet_length INTEGER, xdbc_is_nullable VARCHAR, xdbc_scope_catalog VARCHAR, xdbc_scope_schema VARCHAR, "
    "xdbc_scope_table VARCHAR, xdbc_is_autoincrement BOOLEAN, xdbc_is_generatedcolumn BOOLEAN)[]";

constexpr std::string_view kConstraintsType =
    "STRUCT(constraint_name VARCHAR, constraint_type VARCHAR, constraint_column_names VARCHAR[], "
    "constraint_column_usage STRUCT(fk_catalog VARCHAR, fk_db_schema VARCHAR, fk_table VARCHAR, "
    "fk_column_name VARCHAR)[])[]";

// Each is a list for one row of the level above it, which is called c, s or t.
constexpr std::string_view kColumns = R"(
  SELECT list({column_name: column_name, ordinal_position: column_index, remarks: comment, xdbc_type_name: data_type,
               xdbc_column_size: numeric_precision, xdbc_decimal_digits: numeric_scale,
               xdbc_num_prec_radix: numeric_precision_radix, xdbc_nullable: is_nullable::SMALLINT,
               xdbc_column_def: column_default, xdbc_is_nullable: CASE WHEN is_nullable THEN 'YES' ELSE 'NO' END}
              ORDER BY column_index)
  FROM duckdb_columns() k
  WHERE k.database_name = t.table_catalog AND k.schema_name = t.table_schema AND k.table_name = t.table_name
    AND column_name LIKE $column)";

constexpr std::string_view kConstraints = R"(
  SELECT list({constraint_name: constraint_name, constraint_type: constraint_type,
               constraint_column_names: constraint_column_names::VARCHAR[],
               constraint_column_usage: [{fk_catalog: k.database_name, fk_db_schema: k.schema_name,
                                          fk_table: referenced_table, fk_column_name: name}
                                         FOR name IN referenced_column_names::VARCHAR[]]}
              ORDER BY constraint_index)
  FROM duckdb_constraints() k
  WHERE k.database_name = t.table_catalog AND k.schema_name = t.table_schema AND k.table_name = t.table_name
    AND constraint_type <> 'NOT NULL')";

constexpr std::string_view kTables = R"(
  SELECT list({{table_name: table_name, table_type: table_type, table_columns: columns, table_constraints: constraints}}
              ORDER BY table_name)
  FROM (SELECT t.*, {} AS columns, {} AS constraints FROM information_schema.tables t
        WHERE t.table_name LIKE $table AND t.table_type IN ({})) t
  WHERE t.table_catalog = s.catalog_name AND t.table_schema = s.schema_name)";

constexpr std::string_view kSchemas = R"(
  SELECT list({{db_schema_name: schema_name, db_schema_tables: tables}} ORDER BY schema_name)
  FROM (SELECT s.*, {} AS tables FROM information_schema.schemata s WHERE s.schema_name LIKE $schema) s
  WHERE s.catalog_name = c.database_name)";

constexpr std::string_view kCatalogs = R"(
  SELECT database_name AS catalog_name, {} AS catalog_db_schemas FROM duckdb_databases() c
  WHERE database_name LIKE $catalog ORDER BY 1)";

void mark_required_fields(ArrowSchema& schema) {
  if (std::ranges::count(kRequiredFields, std::string_view(schema.name)) != 0) schema.flags &= ~ARROW_FLAG_NULLABLE;
  if (std::string_view(schema.format) == "+l") schema.children[0]->name = "item";
  if (std::string_view(schema.format).starts_with("+us:")) schema.format = "+ud:0,1,2,3,4,5";
  for (std::int64_t i = 0; i < schema.n_children; ++i) mark_required_fields(*schema.children[i]);
}

// Each child of a sparse union has every row, so the offsets of a dense one just count.
void make_dense(ArrowArray& sparse) {
  struct Dense {
    ArrowOwner<ArrowArray> sparse;
    std::vector<std::int32_t> offsets;
    const void* buffers[2];
  };
  const auto dense = std::make_shared<Dense>();
  for (std::int32_t row = 0; row < sparse.length; ++row) dense->offsets.push_back(row);
  dense->buffers[0] = sparse.buffers[0];
  dense->buffers[1] = dense->offsets.data();
  ArrowArray copy = sparse;
  copy.n_buffers = 2;
  copy.buffers = dense->buffers;
  dense->sparse = ArrowOwner<ArrowArray>::moved_from(sparse);
  sparse = kept_alive(copy, dense).take();
}

// With the exact Arrow types of the specification.
ArrowStream as_specified(ArrowStream result, bool ends_in_union = false) {
  const auto stream = std::make_shared<ArrowStream>(std::move(result));
  return make_stream(
      [stream] {
        ArrowOwner<ArrowSchema> schema = schema_of(*stream);
        mark_required_fields(*schema.get());
        return schema;
      },
      [stream, ends_in_union] {
        ArrowOwner<ArrowArray> batch = next_batch(*stream);
        if (batch && ends_in_union) make_dense(*batch->children[batch->n_children - 1]);
        return batch;
      });
}

// A level that is not asked for is NULL, and one that has nothing is empty.
std::string level(bool is_wanted, std::string_view query, std::string_view type) {
  return is_wanted ? fmt::format("coalesce(({})::{}, [])", query, type) : fmt::format("NULL::{}", type);
}

}  // namespace

std::string TablePath::to_sql() const {
  return fmt::format("{}.{}.{}", quote_name(catalog), quote_name(schema), quote_name(table));
}

std::optional<TablePath> find_table(Connection& connection, const OptionalName& catalog, const OptionalName& schema,
                                    const std::string& table) {
  constexpr std::string_view kQuery = R"(
    SELECT table_catalog, table_schema, table_name FROM information_schema.tables
    WHERE lower(table_name) = lower($1)
      AND coalesce(lower(table_catalog) = lower($2::VARCHAR), table_catalog IN ('temp', current_database()))
      AND coalesce(lower(table_schema) = lower($3::VARCHAR), table_schema IN ('main', current_schema()))
    ORDER BY table_name <> $1, table_catalog <> 'temp', table_schema <> current_schema())";
  for (Row row : connection.query(kQuery, table, catalog, schema)) {
    return TablePath{row.get<std::string>(0), row.get<std::string>(1), row.get<std::string>(2)};
  }
  return std::nullopt;
}

ArrowStream get_info(Connection& connection, std::optional<std::span<const std::uint32_t>> codes) {
  const std::string version = fmt::format("string_value := '{}'", tiercel_version());
  const std::pair<std::uint32_t, std::string> known[] = {
      {0, "string_value := 'Tiercel'"},
      {1, version},
      {3, "bool_value := true"},   // SQL.
      {4, "bool_value := false"},  // Substrait.
      {100, "string_value := 'Tiercel ADBC Driver'"},
      {101, version},
      {103, fmt::format("int64_value := {}::BIGINT", kVersion110)},
  };
  std::string rows;
  for (const auto& [code, value] : known) {
    rows += fmt::format("{}({}::UINTEGER, union_value({})::{}, {})", rows.empty() ? "" : ", ", code, value, kInfoType,
                        !codes || std::ranges::count(*codes, code) != 0);
  }
  const std::string query = fmt::format(
      "SELECT info_name, info_value FROM (VALUES {}) t(info_name, info_value, is_wanted) WHERE is_wanted", rows);
  return as_specified(connection.query_arrow(query), /*ends_in_union=*/true);
}

ArrowStream get_objects(Connection& connection, Depth depth, const ObjectFilter& filter) {
  if (depth < Depth::kAll || depth > Depth::kTables) {
    throw Failure(Status::kInvalidArgument, "{} is not a depth of objects", static_cast<int>(depth));
  }
  std::string types = "NULL";
  for (const std::string_view type : kTableTypes) {
    if (!filter.table_types || std::ranges::count(*filter.table_types, type) != 0) types += fmt::format(", '{}'", type);
  }
  const bool has_columns = depth == Depth::kAll;
  const bool has_tables = has_columns || depth == Depth::kTables;
  const std::string tables_type =
      fmt::format("STRUCT(table_name VARCHAR, table_type VARCHAR, table_columns {}, table_constraints {})[]",
                  kColumnsType, kConstraintsType);
  const std::string schemas_type = fmt::format("STRUCT(db_schema_name VARCHAR, db_schema_tables {})[]", tables_type);
  const std::string tables = fmt::format(kTables, level(has_columns, kColumns, kColumnsType),
                                         level(has_columns, kConstraints, kConstraintsType), types);
  const std::string schemas = fmt::format(kSchemas, level(has_tables, tables, tables_type));

  Statement query = connection.prepare(fmt::format(kCatalogs, level(depth != Depth::kCatalogs, schemas, schemas_type)));
  query.bind("catalog", filter.catalog.value_or("%"));
  if (depth != Depth::kCatalogs) query.bind("schema", filter.schema.value_or("%"));
  if (has_tables) query.bind("table", filter.table.value_or("%"));
  if (has_columns) query.bind("column", filter.column.value_or("%"));
  return as_specified(query.query_arrow());
}

ArrowStream get_table_types(Connection& connection) {
  return as_specified(
      connection.query_arrow("SELECT unnest([?, ?, ?]) AS table_type", kTableTypes[0], kTableTypes[1], kTableTypes[2]));
}

ArrowOwner<ArrowSchema> get_table_schema(Connection& connection, const OptionalName& catalog,
                                         const OptionalName& schema, const std::string& table) {
  const std::optional<TablePath> path = find_table(connection, catalog, schema, table);
  if (!path) throw Error(TIERCEL_ERROR_UNKNOWN_TABLE, fmt::format("table \"{}\" does not exist", table));
  return connection.prepare("FROM " + path->to_sql()).schema();
}

}  // namespace tiercel::adbc
