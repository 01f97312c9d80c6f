// Binds INSERT, with its ON CONFLICT, and the inserts of an appender.
#include <algorithm>

#include "binder/appends.h"
#include "binder/changes.h"
#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/query.h"
#include "binder/table_rules.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

constexpr std::string_view kProposedTable = "excluded";

// Binds the rows that an INSERT proposes.
class InsertBinder {
 public:
  explicit InsertBinder(const ChangeSite& site) : site_(site), table_(*site.target.entry) {}

  Relation bind(const syntax::Insert& insert) {
    const Environment& environment = site_.environment;
    if (!insert.query) return fill_in_defaults({make_single_row()});
    const syntax::Query& query = *insert.query;
    const auto* values = std::get_if<syntax::ValuesList>(&query.body);
    if (values && insert.by_name) {
      throw Error(ErrorCode::kInvalidQuery, "INSERT BY NAME needs a SELECT, which has names").at(query.span);
    }
    chosen_ = choose_columns(insert.columns, table_);

    if (values && !query.has_modifiers()) {
      const CommonTableScope with(query.with, environment);
      const std::vector<Type> types = chosen_types(values->rows.front().size(), query.span);
      return fill_in_defaults(
          bind_values_as(*values, types, [&](std::size_t i) { return default_of(chosen_[i]); }, with.environment()));
    }
    Relation rows = bind_query(query, environment);
    if (insert.by_name) {
      std::vector<syntax::Name> names;
      for (const std::string& name : rows.names) names.push_back({name, query.span});
      chosen_ = choose_columns(names, table_);
    }
    return complete(std::move(rows), query.span);
  }

  Relation bind(std::span<const syntax::Name> columns, Relation rows) {
    chosen_ = choose_columns(columns, table_);
    return complete(std::move(rows), {});
  }

  // The table's column for each value of a row.
  const std::vector<std::size_t>& chosen() const { return chosen_; }

 private:
  Relation complete(Relation rows, SourceSpan span) const {
    cast_columns(rows, chosen_types(rows.columns.size(), span), site_.environment.columns());
    return fill_in_defaults(std::move(rows));
  }

  std::vector<Type> chosen_types(std::size_t value_count, SourceSpan span) const {
    check_value_count(chosen_.size(), value_count, table_, span);
    std::vector<Type> types;
    for (const std::size_t column : chosen_) types.push_back(site_.columns()[column].type);
    return types;
  }

  ExprPtr default_of(std::size_t column) const {
    return bind_default(site_.target, column, *site_.environment.statement);
  }

  // From the chosen columns to all of the table's, in its order.
  Relation fill_in_defaults(Relation given) const {
    const std::vector<ColumnDefinition>& columns = site_.columns();
    std::vector<std::optional<ColumnId>> sources(columns.size());
    for (std::size_t i = 0; i < chosen_.size(); ++i) sources[chosen_[i]] = given.columns[i];
    Relation rows;
    AssignmentSet defaults(site_.environment.columns());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      rows.columns.push_back(sources[i] ? *sources[i] : defaults.add(default_of(i), columns[i].name));
      rows.names.push_back(columns[i].name);
    }
    rows.plan = defaults.project(std::move(given.plan));
    return rows;
  }

  const ChangeSite& site_;
  const CatalogEntry& table_;
  std::vector<std::size_t> chosen_;
};

std::vector<std::uint32_t> find_conflict_keys(const syntax::OnConflict& conflict, const CatalogEntry& table) {
  const std::vector<std::size_t> columns = choose_columns(conflict.columns, table);
  const bool names_key = !conflict.columns.empty() || !conflict.constraint.text.empty();
  const auto is_meant = [&](const KeyDefinition& key) {
    if (!conflict.columns.empty()) return std::ranges::is_permutation(table.table.positions_of(key), columns);
    return !names_key || equal_ignoring_case(key.name, conflict.constraint.text);
  };
  std::vector<std::uint32_t> key_ids;
  for (const KeyDefinition& key : table.table.keys) {
    if (key.is_unique() && is_meant(key) && (!names_key || key_ids.empty())) key_ids.push_back(key.id);
  }
  if (key_ids.empty()) {
    throw Error(ErrorCode::kInvalidQuery, "table \"{}\" has no primary or unique key {}", table.name,
                names_key ? "that matches the conflict target" : "on which rows could conflict");
  }
  if (key_ids.size() > 1 && conflict.action != syntax::OnConflict::Action::kNothing) {
    throw Error(ErrorCode::kInvalidQuery, "table \"{}\" has several unique keys, so an update needs a conflict target",
                table.name)
        .hint("name the key's columns: ON CONFLICT (column) DO UPDATE");
  }
  return key_ids;
}

// OR REPLACE sets the columns that the INSERT gives. The key's are equal already, so they count only if they are all.
std::vector<std::size_t> replaced_columns(std::vector<std::size_t> given, const std::vector<std::size_t>& key) {
  std::erase_if(given, [&](std::size_t column) { return std::ranges::count(key, column) > 0; });
  return given.empty() ? key : given;
}

// Fills in the rule's columns, unless OR REPLACE has chosen them.
QueryPlan bind_conflict_update(const syntax::OnConflict& conflict, UpdateRows& update, FromClause from,
                               const ChangeSite& site) {
  const ColumnTable& columns = site.environment.columns();
  const std::size_t row_id = site.columns().size();
  const std::span<ScopeColumn> proposed = from.scope.columns().subspan(row_id + 1);
  ExprList values = {columns.reference(from.scope.columns()[row_id].qualified)};
  if (conflict.action == syntax::OnConflict::Action::kReplace) {
    for (const std::size_t column : update.columns) values.push_back(columns.reference(proposed[column].qualified));
    return finish_rows(std::move(from.plan), values, site);
  }

  if (equal_ignoring_case(site.name(), kProposedTable)) {
    throw Error(ErrorCode::kAmbiguousName, "\"excluded\" would mean both the table and the proposed row")
        .hint("give the table another name with AS");
  }
  for (ScopeColumn& column : proposed) {
    column.table = kProposedTable;
    column.schema = nullptr;
    column.merged = true;
  }
  ExpressionBinder binder(site.environment, from.scope, {"DO UPDATE"});
  if (conflict.where) from.plan = filter_by(std::move(from.plan), binder.bind_conjuncts(*conflict.where));
  ColumnValues assigned = bind_assignments(conflict.assignments, binder, site);
  update.columns = std::move(assigned.columns);
  values.insert(values.end(), assigned.values.begin(), assigned.values.end());
  return finish_rows(join_subqueries(std::move(from.plan), binder.take_subqueries()), values, site);
}

ConflictRule bind_conflict_rule(const syntax::OnConflict& conflict, const std::vector<std::size_t>& given,
                                const ChangeSite& site) {
  const TableDefinition& table = site.target.entry->table;
  ConflictRule rule{find_conflict_keys(conflict, *site.target.entry)};
  if (conflict.action == syntax::OnConflict::Action::kNothing) return rule;
  if (conflict.action == syntax::OnConflict::Action::kReplace) {
    rule.update.columns = replaced_columns(given.empty() ? choose_columns({}, *site.target.entry) : given,
                                           table.positions_of(table.key(rule.key_ids.front())));
  }
  rule.update_query = bind_deferred(site, table.schema(), [&](FromClause from, const ChangeSite& inner) {
    return bind_conflict_update(conflict, rule.update, std::move(from), inner);
  });
  return rule;
}

std::vector<syntax::Name> as_names(std::span<const std::string> texts) {
  std::vector<syntax::Name> names;
  for (const std::string& text : texts) names.push_back({text});
  return names;
}

}  // namespace

ChangePlan bind_change(const syntax::Insert& insert, const ChangeSite& site) {
  InsertBinder binder(site);
  Relation rows = binder.bind(insert);
  InsertRows action;
  if (const std::optional<syntax::OnConflict>& conflict = insert.on_conflict) {
    action.on_conflict =
        with_position(conflict->span, [&] { return bind_conflict_rule(*conflict, binder.chosen(), site); });
  }
  return {std::move(action), finish_plan(std::move(rows), *site.environment.statement)};
}

BoundChange bind_insertion(const Located& target, std::span<const syntax::Name> columns, Relation rows,
                           StatementState& statement) {
  const syntax::Change change;
  const ChangeSite site{change, target, {&statement}};
  return {target, {InsertRows{}, finish_plan(InsertBinder(site).bind(columns, std::move(rows)), statement)}};
}

}  // namespace tiercel::binding

namespace tiercel {

using namespace binding;

AppendTarget find_append_target(std::string_view table, std::span<const std::string> columns,
                                const BindContext& context) {
  const std::vector<std::string> path = split_qualified_name(table);
  const Located found = context.session.find(EntryKind::kTable, path);
  if (!found) throw unknown_table_error(path.back(), context.session.visible_names(EntryKind::kTable));
  const CatalogEntry& entry = *found.entry;
  if (entry.kind == EntryKind::kView) {
    throw Error(ErrorCode::kInvalidQuery, "cannot append to \"{}\": it is a view", entry.name);
  }
  const SchemaName home = schema_name_of(*found.transaction, entry);
  AppendTarget target{{home.database, home.schema, entry.name}};
  for (const std::size_t column : choose_columns(as_names(columns), entry)) {
    target.columns.push_back({entry.table.columns[column].name, entry.table.columns[column].type});
  }
  return target;
}

BoundChange bind_append(const AppendTarget& target, std::shared_ptr<const TableSource> rows,
                        const BindContext& context) {
  std::vector<syntax::Name> columns;
  for (const Field& column : target.columns) columns.push_back({column.name});
  StatementState statement(context, 0);
  const Located table = find_target_table({as_names(target.path)}, context);
  return bind_insertion(table, columns, make_scan("appender", std::move(rows), statement.columns), statement);
}

}  // namespace tiercel
