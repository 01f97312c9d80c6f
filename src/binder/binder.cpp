#include "binder/binder.h"

#include <unordered_set>

#include "binder/expression_binder.h"
#include "binder/insert.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel {
namespace binding {
namespace {

std::string_view kind_name(bool is_view) { return is_view ? "view" : "table"; }

// Fails early where creating the target would fail at the end.
OnExisting check_target(const syntax::CreateTarget& target, bool is_view, const StatementState& statement) {
  const OnExisting rule = target.or_replace      ? OnExisting::kReplace
                          : target.if_not_exists ? OnExisting::kSkip
                                                 : OnExisting::kFail;
  with_position(target.path.span(),
                [&] { should_create(statement.context.catalog, catalog_name(target.path), is_view, rule); });
  return rule;
}

void bind_columns(const std::vector<syntax::ColumnDefinition>& columns, BoundCreateTable& bound,
                  StatementState& statement) {
  std::unordered_set<std::string> names;
  for (const syntax::ColumnDefinition& column : columns) {
    if (!names.insert(ascii_lower(column.name.text)).second) {
      throw Error(ErrorCode::kAlreadyExists, "column \"{}\" is defined twice", column.name.text).at(column.name.span);
    }
    bound.schema.push_back({column.name.text, column.type});
    bound.column_rules.push_back({.not_null = column.not_null});
    if (!column.default_value) continue;
    bind_default(*column.default_value, column.type, statement);
    bound.column_rules.back().default_sql = column.default_sql;
  }
}

BoundQuery bind_statement(const syntax::QueryStatement& query, StatementState& statement) {
  return {finish_plan(bind_query(*query.query, {&statement}), statement)};
}

BoundCreateTable bind_statement(const syntax::CreateTable& create, StatementState& statement) {
  BoundCreateTable bound{.name = create.target.path.last(),
                         .on_existing = check_target(create.target, false, statement)};
  if (!create.query) {
    bind_columns(create.columns, bound, statement);
    return bound;
  }
  Relation rows = bind_query(*create.query, {&statement});
  apply_aliases(rows.names, create.column_names);
  make_names_unique(rows.names);
  for (std::size_t i = 0; i < rows.columns.size(); ++i)
    bound.schema.push_back({rows.names[i], statement.columns[rows.columns[i]].type});
  bound.column_rules.resize(bound.schema.size());
  bound.rows = finish_plan(std::move(rows), statement);
  return bound;
}

BoundCreateView bind_statement(const syntax::CreateView& create, StatementState& statement) {
  // Not in the braces below: GCC 12 destroys a nested aggregate twice if an initializer after it throws.
  const OnExisting on_existing = check_target(create.target, true, statement);
  BoundCreateView bound{{.name = create.target.path.last(), .view_sql = create.query_sql}, on_existing};
  // Only to find its errors now: each use binds the text again.
  Relation rows = bind_query(*create.query, {&statement});
  apply_aliases(rows.names, create.column_names);
  for (const syntax::Name& name : create.column_names) bound.view.view_column_names.push_back(name.text);
  return bound;
}

BoundInsert bind_statement(const syntax::Insert& insert, StatementState& statement) {
  return bind_insert(insert, statement);
}

BoundDrop bind_statement(const syntax::Drop& drop, StatementState& statement) {
  BoundDrop bound{catalog_name(drop.path), drop.is_view, drop.if_exists};
  with_position(drop.path.span(), [&] { should_drop(statement.context.catalog, bound); });
  return bound;
}

BoundSet bind_statement(const syntax::Set& set, StatementState& statement) {
  BoundSet bound{ascii_lower(set.name.text), set.name.span};
  if (set.value) {
    bound.value = evaluate_option(*set.value, {&statement}, "SET");
    bound.value_span = set.value->span;
  }
  return bound;
}

BoundCheckpoint bind_statement(const syntax::Checkpoint&, StatementState&) { return {}; }

}  // namespace
}  // namespace binding

bool should_create(const CatalogSnapshot& catalog, std::string_view name, bool is_view, OnExisting on_existing) {
  const std::shared_ptr<const CatalogEntry> existing = catalog.find(name);
  if (!existing) return true;
  if (on_existing == OnExisting::kSkip) return false;
  if (on_existing == OnExisting::kReplace && existing->is_view() == is_view) return true;
  throw Error(ErrorCode::kAlreadyExists, "{} \"{}\" already exists", binding::kind_name(existing->is_view()),
              existing->name)
      .hint(existing->is_view() == is_view ? "use CREATE OR REPLACE to replace it" : "drop it first");
}

bool should_drop(const CatalogSnapshot& catalog, const BoundDrop& drop) {
  const std::shared_ptr<const CatalogEntry> existing = catalog.find(drop.name);
  if (existing && existing->is_view() == drop.is_view) return true;
  if (existing) {
    throw Error(ErrorCode::kUnknownTable, "\"{}\" is a {}, not a {}", existing->name, binding::kind_name(!drop.is_view),
                binding::kind_name(drop.is_view))
        .hint(drop.is_view ? "use DROP TABLE" : "use DROP VIEW");
  }
  if (drop.if_exists) return false;
  throw Error(ErrorCode::kUnknownTable, "{} \"{}\" does not exist", binding::kind_name(drop.is_view), drop.name)
      .suggest(closest_name(drop.name, catalog.names()));
}

BoundStatement bind(const Statement& statement, const BindContext& context) {
  using Explain = syntax::Statement::Explain;
  const Explain explain = statement.tree->explain;
  binding::StatementState state(context, statement.span.end - statement.span.begin);
  const auto bind_node = [&](const auto& node) -> BoundStatement {
    auto bound = binding::bind_statement(node, state);
    if constexpr (std::is_constructible_v<decltype(BoundExplain::subject), decltype(bound)>) {
      if (explain != Explain::kNo) return BoundExplain{std::move(bound), explain == Explain::kAnalyze};
    }
    return bound;
  };
  return binding::with_position(statement.span, [&] { return std::visit(bind_node, statement.tree->node); });
}

}  // namespace tiercel
