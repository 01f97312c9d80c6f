// Binds what a FROM clause joins: tables, views, common tables, subqueries, files and table functions.
#include <algorithm>
#include <utility>

#include "binder/common_tables.h"
#include "binder/copy.h"
#include "binder/expression_binder.h"
#include "binder/from_clause.h"
#include "binder/inspection/computed_tables.h"
#include "binder/lateral_series.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"
#include "common/credentials.h"
#include "expression/evaluator.h"
#include "formats/table_functions.h"
#include "formats/type_widening.h"
#include "functions/registry.h"

namespace tiercel::binding {
namespace {

// A relation, and what it is called unless it has an alias.
struct NamedRelation {
  Relation relation;
  std::string name;
  bool alias_names_column = false;     // In FROM range(3) AS n, the column is n as well as range.
  std::optional<SchemaName> schema;    // Of a stored table or view.
  bool ends_in_hidden_column = false;  // rowid, or filename.
};

// A view sees nothing of the query that uses it.
Relation bind_view(const Located& found, StatementState& statement) {
  const CatalogEntry& view = *found.entry;
  if (std::ranges::find(statement.open_views, &view, &OpenView::entry) != statement.open_views.end()) {
    throw Error(ErrorCode::kInvalidQuery, "view \"{}\" is defined in terms of itself", view.name);
  }
  statement.open_views.push_back({&view, schema_name_of(*found.transaction, *found.entry)});
  Relation relation;
  try {
    relation = bind_query(*syntax::parse_query_text(view.view.sql), {&statement});
  } catch (const Error& error) {
    if (statement.open_views.front().entry != &view) throw;
    // Its position is in the text of a view, which the user did not send.
    throw Error(error.code(), "in view \"{}\": {}", statement.open_views.back().entry->name, error.message())
        .hint(error.hint());
  }
  statement.open_views.pop_back();
  const std::vector<std::string>& names = view.view.column_names;
  std::copy_n(names.begin(), std::min(names.size(), relation.names.size()), relation.names.begin());
  make_names_unique(relation.names);
  return relation;
}

// For a plan, which must show no credentials.
std::string shown_paths(const Value& argument) {
  if (argument.is_null() || argument.type().id() != TypeId::kList) return shown_path(argument.to_string());
  const std::vector<Value> paths = argument.elements();
  return paths.empty() ? "" : shown_path(paths.front().to_string()) + (paths.size() > 1 ? ", ..." : "");
}

NamedRelation call_table_function(const TableFunction& function, TableFunctionCall call, std::string alias,
                                  const Environment& environment) {
  const BindContext& context = environment.context();
  std::string name(function.name);
  if (function.reads_files) {
    require_external_access(context, name);
    if (!call.arguments.empty()) {
      const std::string place = call.arguments.front().to_string();
      name = function.label ? function.label(call) : hide_credentials(shown_paths(call.arguments.front()));
      if (environment.statement->open_views.size() <= 1)
        environment.statement->has_credentials |= holds_credentials(place);
    }
  }
  call.takes_hidden_columns = true;
  const auto open = [&] { return function.open(call, context.source_context()); };
  const bool is_watched = context.guesses != nullptr && !environment.statement->only_describes;
  const std::shared_ptr<const TableSource> source = is_watched ? context.guesses->watch(open) : open();
  Relation relation = make_scan(std::move(name), source, environment.columns());
  make_names_unique(relation.names);
  const bool generates_one_column = !function.reads_files && relation.names.size() == 1;
  return {std::move(relation), std::move(alias), generates_one_column, std::nullopt,
          source->hidden_column_count() != 0};
}

NamedRelation bind_stored(const Located& found, const std::string& name, const Environment& environment) {
  const bool is_table = found.entry->kind == EntryKind::kTable;
  Relation relation = is_table
                          ? make_scan(found.entry->name, found.transaction->view().table(found.entry->id)->source(),
                                      environment.columns())
                          : bind_view(found, *environment.statement);
  if (is_table)
    environment.statement->scanned_tables.push_back({found.entry, relation.columns.front(), found.transaction});
  return {std::move(relation), name, false, schema_name_of(*found.transaction, *found.entry), is_table};
}

std::string joined(const syntax::Path& path) {
  std::string text = path.parts.front().text;
  for (const syntax::Name& part : std::span(path.parts).subspan(1)) text += "." + part.text;
  return text;
}

// FROM 'data/flights.csv' and FROM flights.csv are both called "flights".
std::optional<NamedRelation> bind_file(const syntax::Path& path, const Environment& environment) {
  const std::string file = joined(path);
  const TableFunction* function = table_function_for_file(file);
  if (!function) return std::nullopt;
  const std::string shown = shown_path(file);
  const std::string name = shown.substr(shown.rfind('/') + 1);
  return call_table_function(*function, {.arguments = {Value::varchar(file)}}, name.substr(0, name.find('.')),
                             environment);
}

// In FROM flights.csv, the qualifier is no schema.
Located find_table(const syntax::Path& path, const StatementState& statement) {
  const std::string& schema = path.parts[path.parts.size() > 1 ? path.parts.size() - 2 : 0].text;
  try {
    return statement.find(EntryKind::kTable, path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnknownTable && error.code() != ErrorCode::kSyntax) throw;
    if (table_function_for_file(joined(path))) return {};
    if (equal_ignoring_case(schema, "information_schema") || equal_ignoring_case(schema, "pg_catalog")) {
      throw Error(ErrorCode::kUnsupported, "{}.{} is not supported", ascii_lower(schema), path.last());
    }
    throw;
  }
}

// One in information_schema, or duckdb_tables and the like without their parentheses.
std::optional<NamedRelation> bind_catalog_view(const syntax::Path& path, StatementState& statement) {
  const ComputedTable* table = find_computed_table(joined(path));
  if (!table) return std::nullopt;
  return NamedRelation{bind_computed_table(*table, {}, statement), path.last()};
}

NamedRelation bind_host_table(std::shared_ptr<const TableSource> source, const std::string& name,
                              const Environment& environment) {
  // What the host produces may be read only once, so the statement cannot start over.
  environment.statement->require_settled_types();
  return {make_scan(name, std::move(source), environment.columns()), name};
}

NamedRelation bind_host_query(const std::string& sql, const std::string& name, StatementState& statement) {
  try {
    Relation relation = bind_query(*syntax::parse_query_text(sql), {&statement});
    make_names_unique(relation.names);
    return {std::move(relation), name};
  } catch (const Error& error) {
    // Its position is in a text that the user did not send.
    throw Error(error.code(), "{}", error.message()).hint(error.hint());
  }
}

NamedRelation bind_name(const syntax::Path& path, const Environment& environment) {
  const std::string& name = path.last();
  const HostTables& host_tables = environment.context().session.host_tables();
  if (path.parts.size() == 1) {
    if (std::optional<Relation> relation = bind_common_table(name, environment)) return {std::move(*relation), name};
    if (const HostTables::Opener* open = host_tables.find(name)) return bind_host_table((*open)(), name, environment);
  } else if (std::optional<NamedRelation> view = bind_catalog_view(path, *environment.statement)) {
    return std::move(*view);
  }
  if (const Located found = with_position(path.span(), [&] { return find_table(path, *environment.statement); })) {
    return bind_stored(found, name, environment);
  }
  if (std::optional<NamedRelation> view = bind_catalog_view(path, *environment.statement)) return std::move(*view);
  if (std::optional<NamedRelation> file = bind_file(path, environment)) return std::move(*file);
  if (path.parts.size() == 1 && host_tables.replacement) {
    const std::string sql = host_tables.replacement_query ? host_tables.replacement_query(name) : "";
    if (!sql.empty()) return bind_host_query(sql, name, *environment.statement);
    if (auto source = host_tables.replacement(name)) return bind_host_table(std::move(source), name, environment);
  }

  std::vector<std::string> candidates = common_table_names(environment);
  std::ranges::move(environment.context().session.visible_names(EntryKind::kTable), std::back_inserter(candidates));
  std::ranges::move(host_tables.names(), std::back_inserter(candidates));
  throw unknown_table_error(name, candidates);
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

TableFunctionCall evaluate_arguments(const syntax::TableCall& call, const Environment& environment) {
  TableFunctionCall values;
  for (const auto& [name, expression] : call.arguments) {
    Value value = evaluate_option(*expression, environment, "the argument of a table function");
    if (name.text.empty()) {
      values.arguments.push_back(std::move(value));
    } else {
      values.named_arguments.push_back({ascii_lower(name.text), std::move(value)});
    }
  }
  return values;
}

// repeat(value, count) is a constant beside range(count).
Relation bind_repeat(const TableFunctionCall& call, const Environment& environment) {
  if (call.arguments.size() != 2 || !call.named_arguments.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "repeat() takes a value and a number of rows");
  }
  const Value count =
      evaluate_constant(make_cast(make_constant(call.arguments[1]), TypeId::kBigInt), environment.context().memory);
  if (count.is_null() || count.as_integral() < 0) {
    throw Error(ErrorCode::kInvalidArgument, "the number of rows of repeat() cannot be negative or NULL");
  }
  Relation rows = call_table_function(find_table_function({"range"}), {.arguments = {count}}, "", environment).relation;
  const std::string name = call.arguments[0].to_string();
  AssignmentSet constant(environment.columns());
  const ColumnId column = constant.add(make_constant(call.arguments[0]), name);
  return {constant.project(std::move(rows.plan)), {column}, {name}};
}

NamedRelation bind_call(const syntax::TableCall& call, const Environment& environment) {
  if (equal_ignoring_case(call.name.text, "repeat")) {
    return {bind_repeat(evaluate_arguments(call, environment), environment), call.name.text};
  }
  if (const ComputedTable* table = find_computed_table(call.name.text)) {
    const TableFunctionCall values = evaluate_arguments(call, environment);
    if (!values.named_arguments.empty())
      throw Error(ErrorCode::kInvalidArgument, "{}() takes no named argument", table->name);
    return {bind_computed_table(*table, values.arguments, *environment.statement), call.name.text};
  }
  if (std::optional<Relation> series = bind_lateral_series(call, environment))
    return {std::move(*series), call.name.text, true};
  if (const HostTableFunction open = environment.context().functions.find_host_table_function(call.name.text)) {
    const TableFunctionCall values = evaluate_arguments(call, environment);
    if (!values.named_arguments.empty()) {
      throw Error(ErrorCode::kInvalidArgument, "{}() takes no named argument", call.name.text).at(call.name.span);
    }
    const auto source = with_position(call.name.span, [&] { return open(values.arguments); });
    return bind_host_table(source, call.name.text, environment);
  }
  const TableFunction& function = find_table_function(call.name);
  return call_table_function(function, evaluate_arguments(call, environment), call.name.text, environment);
}

NamedRelation add_ordinality(NamedRelation source, const syntax::TableCall& call, const Environment& environment) {
  if (!call.with_ordinality || equal_ignoring_case(call.name.text, "unnest")) return source;
  Relation& relation = source.relation;
  const std::ptrdiff_t hidden = source.ends_in_hidden_column ? 1 : 0;
  relation.columns.insert(relation.columns.end() - hidden,
                          add_window(relation.plan, "row_number", {}, {}, environment));
  relation.names.insert(relation.names.end() - hidden, "ordinality");
  return source;
}

NamedRelation bind_source(const syntax::Table& table, const Environment& environment) {
  if (const auto* name = std::get_if<syntax::TableName>(&table.node)) return bind_name(name->path, environment);
  if (const auto* call = std::get_if<syntax::TableCall>(&table.node))
    return add_ordinality(bind_call(*call, environment), *call, environment);
  const auto& [query, number, described, summarized] = std::get<syntax::TableQuery>(table.node);
  Relation relation = described    ? bind_description(*query, environment)
                      : summarized ? bind_summary(*query, environment)
                                   : bind_query(*query, environment);
  make_names_unique(relation.names);
  return {std::move(relation), number > 1 ? fmt::format("unnamed_subquery{}", number) : "unnamed_subquery"};
}

FromClause name_columns(NamedRelation source, const syntax::Name& alias, std::span<const syntax::Name> column_aliases,
                        const Environment& environment) {
  Relation& relation = source.relation;
  environment.statement->count_nodes(relation.columns.size());
  std::optional<ColumnId> hidden;
  std::string hidden_name;
  if (source.ends_in_hidden_column) {
    hidden = relation.columns.back();
    hidden_name = source.schema ? "rowid" : relation.names.back();
    relation.columns.pop_back();
    relation.names.pop_back();
  }
  std::string synonym;
  const std::string& name = alias.text.empty() ? source.name : alias.text;
  if (!column_aliases.empty()) {
    apply_aliases(relation.names, column_aliases);
    make_names_unique(relation.names);
  } else if (source.alias_names_column && !alias.text.empty()) {
    synonym = std::exchange(relation.names.front(), name);
  }
  Scope scope(name, relation.columns, std::move(relation.names));
  if (!synonym.empty()) scope.add_synonym(0, std::move(synonym));
  if (hidden) scope.add_hidden(name, std::move(hidden_name), *hidden);
  if (source.schema && alias.text.empty()) scope.set_schema(std::move(*source.schema));
  return {std::move(relation.plan), std::move(scope)};
}

}  // namespace

FromClause bind_single_table(const syntax::Table& table, const Environment& environment) {
  return name_columns(bind_source(table, environment), table.alias, table.column_aliases, environment);
}

FromClause bind_target_table(const Located& target, const syntax::Name& alias, const Environment& environment) {
  return name_columns(bind_stored(target, target.entry->name, environment), alias, {}, environment);
}

}  // namespace tiercel::binding
