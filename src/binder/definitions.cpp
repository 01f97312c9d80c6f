#include "binder/definitions.h"

#include <unordered_set>

#include "binder/insert.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

CreateSite find_site(const syntax::CreateTarget& target, EntryKind kind, const BindContext& context) {
  return with_position(target.path.span(), [&] {
    const std::vector<std::string> path = texts_of(target.path);
    const Located schema = context.session.schema_for_writing(std::span(path).first(path.size() - 1), false, context.write);
    CreateSite site{schema.transaction, schema.entry->id};
    const EntryPtr existing = site.transaction->view().find(kind, site.schema, path.back());
    if (!existing) return site;
    if (target.or_replace && existing->kind == kind) {
      site.replaced = existing;
    } else if (target.if_not_exists) {
      site.skipped = true;
    } else {
      throw Error(ErrorCode::kAlreadyExists, "{} \"{}\" already exists", kind_name(existing->kind), existing->name)
          .hint(existing->kind == kind ? "use CREATE OR REPLACE to replace it" : "drop it first");
    }
    return site;
  });
}

void bind_columns(const std::vector<syntax::ColumnDefinition>& columns, TableDefinition& table,
                  StatementState& statement) {
  std::unordered_set<std::string> names;
  for (const syntax::ColumnDefinition& column : columns) {
    if (!names.insert(ascii_lower(column.name.text)).second) {
      throw Error(ErrorCode::kAlreadyExists, "column \"{}\" is defined twice", column.name.text).at(column.name.span);
    }
    table.columns.push_back({table.next_id++, column.name.text, column.type, column.not_null});
    if (!column.default_value) continue;
    bind_default(*column.default_value, column.type, statement);
    table.columns.back().default_sql = column.default_sql;
  }
}

}  // namespace

BoundCreateTable bind_statement(const syntax::CreateTable& create, StatementState& statement) {
  BoundCreateTable bound{find_site(create.target, EntryKind::kTable, statement.context)};
  bound.entry = {.kind = EntryKind::kTable, .schema = bound.site.schema, .name = create.target.path.last()};
  TableDefinition& table = bound.entry.table;
  if (!create.query) {
    bind_columns(create.columns, table, statement);
    return bound;
  }
  Relation rows = bind_query(*create.query, {&statement});
  apply_aliases(rows.names, create.column_names);
  make_names_unique(rows.names);
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    table.columns.push_back({table.next_id++, rows.names[i], statement.columns[rows.columns[i]].type});
  }
  bound.rows = finish_plan(std::move(rows), statement);
  return bound;
}

BoundCreateView bind_statement(const syntax::CreateView& create, StatementState& statement) {
  BoundCreateView bound{find_site(create.target, EntryKind::kView, statement.context)};
  bound.entry = {.kind = EntryKind::kView, .schema = bound.site.schema, .name = create.target.path.last()};
  bound.entry.view.sql = create.query_sql;
  // Only to find its errors now: each use binds the text again.
  Relation rows = bind_query(*create.query, {&statement});
  apply_aliases(rows.names, create.column_names);
  for (const syntax::Name& name : create.column_names) bound.entry.view.column_names.push_back(name.text);
  return bound;
}

BoundDrop bind_statement(const syntax::Drop& drop, StatementState& statement) {
  const BindContext& context = statement.context;
  const EntryKind kind = drop.is_view ? EntryKind::kView : EntryKind::kTable;
  return with_position(drop.path.span(), [&] {
    const Located target = context.session.find_for_writing(kind, texts_of(drop.path), context.write);
    if (target && target.entry->kind != kind) {
      throw Error(ErrorCode::kUnknownTable, "\"{}\" is a {}, not a {}", target.entry->name,
                  kind_name(target.entry->kind), kind_name(kind))
          .hint(drop.is_view ? "use DROP TABLE" : "use DROP VIEW");
    }
    if (!target && !drop.if_exists) {
      throw Error(ErrorCode::kUnknownTable, "{} \"{}\" does not exist", kind_name(kind), drop.path.last())
          .suggest(closest_name(drop.path.last(), context.session.visible_names(kind)));
    }
    return BoundDrop{target};
  });
}

}  // namespace tiercel::binding
