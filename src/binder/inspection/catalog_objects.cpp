#include "binder/inspection/catalog_objects.h"

#include <algorithm>
#include <tuple>

#include "binder/definitions/stored_sql.h"
#include "binder/from_clause.h"
#include "common/ascii.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

using syntax::name_to_sql;

std::string joined(std::span<const std::string> items) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : ", ").append(item);
  return text;
}

std::string names_sql(std::vector<std::string> names) {
  for (std::string& name : names) name = name_to_sql(name);
  return "(" + joined(names) + ")";
}

std::string canonical_sql(std::string_view expression) { return to_sql(*syntax::parse_expression_text(expression)); }

std::string qualified_name(const Transaction& transaction, const CatalogEntry& entry) {
  const std::string name = name_to_sql(entry.name);
  return entry.schema == kMainSchema ? name : name_to_sql(schema_name_of(transaction, entry).schema) + "." + name;
}

ConstraintInfo describe_key(const Located& table, const KeyDefinition& key) {
  const TableDefinition& definition = table.entry->table;
  ConstraintInfo info{.name = key.name, .columns = definition.positions_of(key)};
  const std::string columns = names_sql(column_names(definition, info.columns));
  if (key.kind != KeyKind::kForeign) {
    info.type = key.kind == KeyKind::kPrimary ? "PRIMARY KEY" : "UNIQUE";
    info.text = std::string(info.type) + columns;
    return info;
  }
  constexpr std::string_view kActions[] = {"", " ON DELETE CASCADE", " ON DELETE SET NULL"};
  const EntryPtr parent = table.transaction->view().find(key.parent_table);
  info.type = "FOREIGN KEY";
  info.parent = parent->name;
  info.parent_columns = column_names(parent->table, parent->table.positions_of(parent->table.key(key.parent_key_id)));
  info.text = fmt::format("FOREIGN KEY {} REFERENCES {}{}{}", columns, qualified_name(*table.transaction, *parent),
                          names_sql(info.parent_columns), kActions[static_cast<std::size_t>(key.on_delete)]);
  return info;
}

// Whether leaving the name out of CREATE TABLE would give the constraint the same one.
bool has_default_name(const ConstraintInfo& constraint, const CatalogEntry& table) {
  std::string name = table.name + "_";
  for (const std::string& column : column_names(table.table, constraint.columns)) name += ascii_lower(column) + "_";
  for (const std::string& column : constraint.parent_columns) name += ascii_lower(column) + "_";
  const std::string_view end = constraint.parent             ? "fkey"
                               : constraint.condition        ? "check"
                               : constraint.type == "UNIQUE" ? "key"
                                                             : "pkey";
  return constraint.name == name.append(end);
}

std::string table_elements_sql(const Located& table) {
  const TableDefinition& definition = table.entry->table;
  std::vector<std::string> elements;
  std::vector<std::string> keys(definition.columns.size());  // Those that are written after their one column.
  for (const ConstraintInfo& constraint : constraints_of(table)) {
    if (constraint.type == "NOT NULL") continue;
    if (!has_default_name(constraint, *table.entry)) {
      elements.push_back(fmt::format("CONSTRAINT {} {}", name_to_sql(constraint.name), constraint.text));
    } else if (constraint.columns.size() == 1 && !constraint.parent && !constraint.condition) {
      keys[constraint.columns[0]].append(" ").append(constraint.type);
    } else {
      elements.push_back(constraint.text);
    }
  }
  std::vector<std::string> columns;
  for (const ColumnDefinition& column : definition.columns) {
    const std::string& key = keys[columns.size()];
    std::string& text = columns.emplace_back(name_to_sql(column.name) + " " + column.type.name());
    if (column.default_sql) text += " DEFAULT(" + *default_text(column) + ")";
    if (column.not_null && key.find("PRIMARY") == std::string::npos) text += " NOT NULL";
    text += key;
  }
  columns.insert(columns.end(), elements.begin(), elements.end());
  return joined(columns);
}

std::string order_sql(const TableDefinition& table) {
  std::vector<std::string> keys;
  for (const auto& [sql, descending, nulls_first] : table.order.keys) {
    keys.push_back(canonical_sql(sql) + (descending ? " DESC" : "") + (nulls_first ? " NULLS FIRST" : ""));
  }
  return keys.empty() ? "" : " SORTED BY (" + joined(keys) + ")";
}

}  // namespace

std::vector<CatalogObject> list_objects(std::initializer_list<EntryKind> kinds, Session& session) {
  std::vector<std::shared_ptr<Store>> stores = session.attachments().stores();
  if (session.temporary_store()) stores.push_back(session.temporary_store());
  std::vector<CatalogObject> objects;
  for (std::uint64_t i = 0; i < stores.size(); ++i) {
    Transaction& transaction = session.transaction(stores[i]);
    transaction.keep_snapshot();
    for (const auto& [id, entry] : transaction.view().definitions()->entries) {
      if (std::ranges::find(kinds, entry->kind) == kinds.end()) continue;
      const EntryPtr schema = entry->kind == EntryKind::kSchema ? entry : transaction.view().find(entry->schema);
      objects.push_back(
          {{&transaction, entry}, stores[i]->name(), schema->name, i << 40, stores[i] == session.temporary_store()});
    }
  }
  std::ranges::sort(objects, {}, [](const CatalogObject& object) {
    return std::tie(object.database, object.schema, object.entry->name);
  });
  return objects;
}

std::vector<CatalogObject> list_databases(Session& session) {
  std::vector<CatalogObject> schemas = list_objects({EntryKind::kSchema}, session);
  std::erase_if(schemas, [](const CatalogObject& schema) { return schema.entry->id != kMainSchema; });
  return schemas;
}

std::vector<ColumnDefinition> columns_of(const Located& object, const BindContext& context) {
  if (object.entry->kind == EntryKind::kTable) return object.entry->table.columns;
  BindContext settling = context;
  settling.guesses = nullptr;  // The types of a file are those that a query of the view would have.
  StatementState statement(settling, object.entry->view.sql.size());
  statement.only_describes = true;
  std::vector<ColumnDefinition> columns;
  try {
    const FromClause view = bind_target_table(object, {}, {&statement});
    for (const ScopeColumn& column : view.scope.columns()) {
      columns.push_back({.name = column.name, .type = statement.columns[column.qualified].type});
    }
  } catch (const Error& error) {
    // One broken view must not hide the rest of the catalog.
    if (error.code() >= ErrorCode::kOutOfMemory) throw;
  }
  return columns;
}

std::optional<std::string> default_text(const ColumnDefinition& column) {
  return column.default_sql ? std::optional(canonical_sql(*column.default_sql)) : std::nullopt;
}

NumericTraits numeric_traits(Type type) {
  if (type.id() == TypeId::kDecimal) return {type.precision(), 10, type.scale()};
  constexpr std::pair<TypeId, int> kBits[] = {{TypeId::kTinyInt, 8}, {TypeId::kSmallInt, 16}, {TypeId::kInteger, 32},
                                              {TypeId::kBigInt, 64}, {TypeId::kHugeInt, 128}, {TypeId::kFloat, 24},
                                              {TypeId::kDouble, 53}};
  for (const auto& [id, bits] : kBits) {
    if (type == id) return {bits, 2, 0};
  }
  return {};
}

std::vector<ConstraintInfo> constraints_of(const Located& table) {
  const TableDefinition& definition = table.entry->table;
  std::vector<ConstraintInfo> constraints;
  for (const KeyDefinition& key : definition.keys) {
    if (!key.is_index()) constraints.push_back(describe_key(table, key));
  }
  for (const CheckDefinition& check : definition.checks) {
    const std::string condition = canonical_sql(check.sql);
    constraints.push_back({check.name, "CHECK", "CHECK(" + condition + ")", columns_of(check, definition), condition});
  }
  for (std::size_t i = 0; i < definition.columns.size(); ++i) {
    if (!definition.columns[i].not_null) continue;
    const std::string name = fmt::format("{}_{}_not_null", table.entry->name, ascii_lower(definition.columns[i].name));
    constraints.push_back({name, "NOT NULL", "NOT NULL", {i}});
  }
  return constraints;
}

std::vector<std::string> column_names(const TableDefinition& table, std::span<const std::size_t> positions) {
  std::vector<std::string> names;
  for (const std::size_t position : positions) names.push_back(table.columns[position].name);
  return names;
}

std::string list_text(std::span<const std::string> items) {
  std::vector<Value> values;
  for (const std::string& item : items) values.push_back(Value::varchar(item));
  return Value::nested(Type::list(TypeId::kVarchar), values).to_string();
}

std::string definition_sql(const CatalogObject& object) {
  const CatalogEntry& entry = *object.entry;
  if (entry.kind == EntryKind::kSchema) return fmt::format("CREATE SCHEMA {};", name_to_sql(entry.name));
  const std::string_view create = object.is_temporary ? "CREATE TEMP" : "CREATE";
  const std::string name = qualified_name(*object.transaction, entry);
  if (entry.kind == EntryKind::kTable) {
    return fmt::format("{} TABLE {}({}){};", create, name, table_elements_sql(object), order_sql(entry.table));
  }
  if (entry.kind == EntryKind::kView) {
    const std::vector<std::string>& columns = entry.view.column_names;
    return fmt::format("{} VIEW {}{} AS {};", create, name, columns.empty() ? "" : " " + names_sql(columns),
                       entry.view.sql);
  }
  const SequenceDefinition& sequence = entry.sequence;
  return fmt::format("{} SEQUENCE {} INCREMENT BY {} MINVALUE {} MAXVALUE {} START {} {}CYCLE;", create, name,
                     sequence.increment, sequence.min, sequence.max, sequence.start, sequence.cycle ? "" : "NO ");
}

std::string index_sql(const CatalogObject& table, const KeyDefinition& index) {
  const TableDefinition& definition = table.entry->table;
  return fmt::format("CREATE {}INDEX {} ON {}{};", index.is_unique() ? "UNIQUE " : "", name_to_sql(index.name),
                     qualified_name(*table.transaction, *table.entry),
                     names_sql(column_names(definition, definition.positions_of(index))));
}

}  // namespace tiercel::binding
