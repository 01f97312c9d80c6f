// Binds what a FROM clause joins: tables, views, common tables, subqueries, files and table functions.
#include <algorithm>
#include <utility>

#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/from_clause.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"
#include "formats/table_functions.h"

namespace tiercel::binding {
namespace {

// A relation, and what it is called unless it has an alias.
struct NamedRelation {
  Relation relation;
  std::string name;
  bool alias_names_column = false;  // In FROM range(3) AS n, the column is n as well as range.
};

Relation scan(std::string name, std::shared_ptr<const TableSource> source, ColumnTable& columns) {
  Relation relation;
  Scan scan{std::move(name), std::move(source)};
  for (const Field& field : scan.source->schema()) {
    const ColumnId column = columns.add(field.name, field.type);
    scan.columns.push_back({column, relation.columns.size()});
    relation.columns.push_back(column);
    relation.names.push_back(field.name);
  }
  relation.plan = make_plan(std::move(scan));
  return relation;
}

// A view sees nothing of the query that uses it.
Relation bind_view(const CatalogEntry& view, StatementState& statement) {
  if (std::ranges::find(statement.open_views, &view) != statement.open_views.end()) {
    throw Error(ErrorCode::kInvalidQuery, "view \"{}\" is defined in terms of itself", view.name);
  }
  statement.open_views.push_back(&view);
  Relation relation;
  try {
    relation = bind_query(*syntax::parse_query_text(view.view_sql), {&statement});
  } catch (const Error& error) {
    if (statement.open_views.front() != &view) throw;
    // Its position is in the text of a view, which the user did not send.
    throw Error(error.code(), "in view \"{}\": {}", statement.open_views.back()->name, error.message())
        .hint(error.hint());
  }
  statement.open_views.pop_back();
  std::copy_n(view.view_column_names.begin(), std::min(view.view_column_names.size(), relation.names.size()),
              relation.names.begin());
  make_names_unique(relation.names);
  return relation;
}

Relation call_table_function(const TableFunction& function, const TableFunctionCall& call,
                             const Environment& environment) {
  const BindContext& context = environment.context();
  std::string name(function.name);
  if (function.reads_files) {
    if (!context.enable_external_access) {
      throw Error(ErrorCode::kPermission, "{} cannot read files, because enable_external_access is off", name);
    }
    if (!call.arguments.empty()) name = call.arguments.front().to_string();
  }
  Relation relation = scan(std::move(name), function.open(call, context.memory), environment.columns());
  make_names_unique(relation.names);
  return relation;
}

// FROM 'data/flights.csv' and FROM flights.csv are both called "flights".
std::optional<NamedRelation> bind_file(const syntax::Path& path, const Environment& environment) {
  std::string file = path.parts.front().text;
  for (const syntax::Name& part : std::span(path.parts).subspan(1)) file += "." + part.text;
  const TableFunction* function = table_function_for_file(file);
  if (!function) return std::nullopt;
  const std::string name = file.substr(file.rfind('/') + 1);
  return NamedRelation{call_table_function(*function, {.arguments = {Value::varchar(file)}}, environment),
                       name.substr(0, name.find('.'))};
}

NamedRelation bind_name(const syntax::Path& path, const Environment& environment) {
  const std::string& name = path.last();
  if (path.parts.size() == 1) {
    if (std::optional<Relation> relation = bind_common_table(name, environment)) return {std::move(*relation), name};
  }
  const CatalogSnapshot& catalog = environment.context().catalog;
  const bool in_catalog = is_main_schema(std::span(path.parts).first(path.parts.size() - 1));
  if (const std::shared_ptr<const CatalogEntry> entry = in_catalog ? catalog.find(name) : nullptr) {
    if (entry->is_view()) return {bind_view(*entry, *environment.statement), name};
    return {scan(entry->name, entry->table, environment.columns()), name};
  }
  if (std::optional<NamedRelation> file = bind_file(path, environment)) return std::move(*file);

  std::vector<std::string> candidates = common_table_names(environment);
  std::ranges::move(catalog.names(), std::back_inserter(candidates));
  throw unknown_table_error(catalog_name(path), candidates);
}

const TableFunction& find_table_function(const syntax::Name& name) {
  std::vector<std::string> candidates;
  for (const TableFunction& function : table_functions()) {
    if (equal_ignoring_case(function.name, name.text)) return function;
    candidates.emplace_back(function.name);
  }
  throw Error(ErrorCode::kUnknownFunction, "table function \"{}\" does not exist", name.text)
      .at(name.span)
      .suggest(closest_name(name.text, candidates));
}

NamedRelation bind_call(const syntax::TableCall& call, const Environment& environment) {
  const TableFunction& function = find_table_function(call.name);
  TableFunctionCall values;
  for (const auto& [name, expression] : call.arguments) {
    Value value = evaluate_option(*expression, environment, "the argument of a table function");
    if (name.text.empty()) {
      values.arguments.push_back(std::move(value));
    } else {
      values.named_arguments.push_back({ascii_lower(name.text), std::move(value)});
    }
  }
  Relation relation = call_table_function(function, values, environment);
  const bool generates_one_column = !function.reads_files && relation.names.size() == 1;
  return {std::move(relation), call.name.text, generates_one_column};
}

NamedRelation bind_source(const syntax::Table& table, const Environment& environment) {
  if (const auto* name = std::get_if<syntax::TableName>(&table.node)) return bind_name(name->path, environment);
  if (const auto* call = std::get_if<syntax::TableCall>(&table.node)) return bind_call(*call, environment);
  const auto& [query, number] = std::get<syntax::TableQuery>(table.node);
  Relation relation = bind_query(*query, environment);
  make_names_unique(relation.names);
  return {std::move(relation), number > 1 ? fmt::format("unnamed_subquery{}", number) : "unnamed_subquery"};
}

}  // namespace

FromClause bind_single_table(const syntax::Table& table, const Environment& environment) {
  auto [relation, name, alias_names_column] = bind_source(table, environment);
  environment.statement->count_nodes(relation.columns.size());
  std::string synonym;
  if (!table.alias.text.empty()) name = table.alias.text;
  if (!table.column_aliases.empty()) {
    apply_aliases(relation.names, table.column_aliases);
    make_names_unique(relation.names);
  } else if (alias_names_column && !table.alias.text.empty()) {
    synonym = std::exchange(relation.names.front(), name);
  }
  Scope scope(name, relation.columns, std::move(relation.names));
  if (!synonym.empty()) scope.add_synonym(0, std::move(synonym));
  return {std::move(relation.plan), std::move(scope)};
}

}  // namespace tiercel::binding
