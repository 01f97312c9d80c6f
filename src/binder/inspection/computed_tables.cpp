#include "binder/inspection/computed_tables.h"

#include <algorithm>
#include <utility>

#include "binder/inspection/catalog_objects.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

Type type_named(std::string_view name) {
  for (const Type type : {TypeId::kBoolean, TypeId::kInteger, TypeId::kBigInt, TypeId::kDouble}) {
    if (name == type.name()) return type;
  }
  TIERCEL_CHECK(name.empty());
  return TypeId::kVarchar;
}

Value with_type(const Value& value, Type type) {
  if (value.is_null()) return Value::null(type);
  TIERCEL_CHECK((value.type() == TypeId::kVarchar) == (type == TypeId::kVarchar));
  return type.is_integral() ? Value::integral(type, value.as_integral()) : value;
}

std::optional<std::string_view> key_mark(const TableDefinition& table, const ColumnDefinition& column) {
  std::optional<std::string_view> mark;
  for (const KeyDefinition& key : table.keys) {
    if (!key.has_column(column.id)) continue;
    if (key.kind == KeyKind::kPrimary) return "PRI";
    if (key.kind == KeyKind::kUnique) mark = "UNI";
  }
  return mark;
}

// A column that comes straight from a table has its constraints too.
void describe_column(const std::string& name, ColumnId id, const StatementState& statement, Listing& listing) {
  const std::string type = statement.columns[id].type.name();
  for (const auto& [entry, first_column, transaction] : statement.scanned_tables) {
    const std::size_t position = static_cast<std::size_t>(id) - static_cast<std::size_t>(first_column);
    if (id < first_column || position >= entry->table.columns.size()) continue;
    const ColumnDefinition& column = entry->table.columns[position];
    return listing.add({name, type, column.not_null ? "NO" : "YES", key_mark(entry->table, column),
                        default_text(column), std::nullopt});
  }
  listing.add({name, type, "YES", std::nullopt, std::nullopt, std::nullopt});
}

}  // namespace

Listing::Listing(std::string_view columns, StatementState& statement) : statement_(statement) {
  for (std::size_t begin = 0, end = 0; begin < columns.size(); begin = end + 2) {
    end = std::min(columns.find(", ", begin), columns.size());
    const std::string_view column = columns.substr(begin, end - begin);
    const std::string& name = relation_.names.emplace_back(column.substr(0, column.find(' ')));
    const Type type = type_named(column.substr(std::min(name.size() + 1, column.size())));
    relation_.columns.push_back(statement.columns.add(name, type));
  }
  values_.columns = relation_.columns;
}

void Listing::add(std::initializer_list<Cell> row) {
  TIERCEL_CHECK(row.size() == values_.columns.size());
  ExprList& constants = values_.rows.emplace_back();
  for (const Cell& cell : row) {
    constants.push_back(
        make_constant(with_type(cell.value, statement_.columns[values_.columns[constants.size()]].type)));
  }
}

Located Listing::named_table() const {
  Session& session = context().session;
  const std::vector<std::string> path = split_qualified_name(*argument);
  Located table = session.find(EntryKind::kTable, path);
  if (!table) throw unknown_table_error(path.back(), session.visible_names(EntryKind::kTable));
  return table;
}

Relation Listing::finish() {
  statement_.count_nodes(values_.rows.size());
  relation_.plan = make_plan(std::move(values_));
  return std::move(relation_);
}

const ComputedTable* find_computed_table(std::string_view name) {
  for (const auto family : {duckdb_catalog_tables(), information_schema_tables(), pragma_tables(), storage_tables()}) {
    for (const ComputedTable& table : family) {
      if (equal_ignoring_case(table.name, name)) return &table;
    }
  }
  return nullptr;
}

Relation bind_computed_table(const ComputedTable& table, std::span<const Value> arguments, StatementState& statement) {
  using Argument = ComputedTable::Argument;
  const bool fits = arguments.empty() ? table.argument != Argument::kRequired
                                      : table.argument != Argument::kNone && arguments.size() == 1 &&
                                            arguments[0].type() == TypeId::kVarchar && !arguments[0].is_null();
  if (!fits) {
    throw Error(ErrorCode::kInvalidArgument, "{}() takes {}", table.name,
                table.argument == Argument::kNone ? "no argument" : "one name, as text");
  }
  Listing listing(table.columns, statement);
  if (!arguments.empty()) listing.argument = arguments[0].as_string();
  if (!statement.only_describes) table.list(listing);
  return listing.finish();
}

Relation bind_description(const syntax::Query& query, const Environment& environment) {
  environment.statement->require_settled_types();
  const Relation described = bind_query(query, environment);
  Listing listing("column_name, column_type, null, key, default, extra", *environment.statement);
  for (std::size_t i = 0; i < described.columns.size(); ++i) {
    describe_column(described.names[i], described.columns[i], *environment.statement, listing);
  }
  return listing.finish();
}

}  // namespace tiercel::binding
