// Binds ALTER.
#include <algorithm>

#include "binder/definitions/definitions.h"
#include "binder/definitions/stored_sql.h"
#include "binder/definitions/table_editor.h"
#include "binder/expression_binder.h"
#include "binder/from_clause.h"
#include "binder/table_rules.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

class Alteration {
 public:
  Alteration(const Located& subject, StatementState& statement)
      : subject_(subject),
        statement_(statement),
        editor_(*subject.entry, *subject.transaction, statement),
        table_(editor_.table()),
        change_{subject.transaction} {}

  BoundDefinition bind(const syntax::Alter::Action& action) {
    std::visit([&](const auto& node) { apply(node); }, action);
    CatalogEntry entry = editor_.finish();
    if (entry != *subject_.entry) change_.altered.insert(change_.altered.begin(), std::move(entry));
    return std::move(change_);
  }

 private:
  const CatalogSnapshot& snapshot() const { return subject_.transaction->view(); }

  void apply(const syntax::Rename& rename) {
    CatalogEntry& entry = editor_.entry();
    const EntryPtr existing = snapshot().find(entry.kind, entry.schema, rename.new_name.text);
    if (existing && existing->id != entry.id) throw already_exists_error(*existing).at(rename.new_name.span);
    entry.name = rename.new_name.text;
    for (const auto& [id, user] : snapshot().definitions()->entries) {
      if (std::ranges::find(user->dependencies, entry.id) == user->dependencies.end()) continue;
      follow_sequence(entry, change_.altered.emplace_back(*user));
    }
  }

  void follow_sequence(const CatalogEntry& renamed, CatalogEntry& user) const {
    for (ColumnDefinition& column : user.table.columns) {
      if (!column.default_sql) continue;
      column.default_sql = rewrite_sequences(*column.default_sql, [&](const std::string& name) {
        const bool is_renamed = find_stored_sequence(snapshot(), name, user.schema) == subject_.entry;
        return is_renamed ? stored_name(snapshot(), renamed, user.schema) : name;
      });
    }
  }

  void apply(const syntax::AddColumn& add) {
    if (add.if_not_exists && table_.find_column(add.column.name.text)) return;
    editor_.add_columns(std::span(&add.column, 1));
    editor_.add_constraints(add.constraints);
    if (!add.column.default_value.tree) return;
    const std::size_t position = table_.columns.size() - 1;
    const Located altered{subject_.transaction, std::make_shared<CatalogEntry>(editor_.entry())};
    fill(position, scan(), bind_default(altered, position, statement_));
  }

  void apply(const syntax::DropColumn& drop) {
    if (drop.if_exists && !table_.find_column(drop.column.text)) return;
    const std::size_t position = editor_.position_of(drop.column);
    if (table_.columns.size() == 1) throw Error(ErrorCode::kInvalidQuery, "cannot drop the only column of a table");
    refuse_if_sorted_by("drop", drop.column);
    std::erase_if(table_.checks, [&](const CheckDefinition& check) {
      const std::vector<std::size_t> used = columns_of(check, table_);
      if (std::ranges::find(used, position) == used.end()) return false;
      if (used.size() > 1 && !drop.cascade) throw_in_use("drop", drop.column, check.name);
      return true;
    });
    while (const KeyDefinition* key = find_key_on(position)) {
      if (!drop.cascade) throw_in_use("drop", drop.column, key->name);
      plan_key_drop(editor_.entry(), key->id, true, change_);
    }
    table_.columns.erase(table_.columns.begin() + static_cast<std::ptrdiff_t>(position));
  }

  void apply(const syntax::RenameColumn& rename) {
    const std::size_t position = editor_.position_of(rename.column);
    if (!equal_ignoring_case(rename.column.text, rename.new_name.text)) {
      editor_.require_free_column_name(rename.new_name);
    }
    const auto new_name_of = [&](const std::string& name) {
      return equal_ignoring_case(name, rename.column.text) ? rename.new_name.text : name;
    };
    for (CheckDefinition& check : table_.checks) check.sql = rewrite_columns(check.sql, new_name_of);
    for (SortKeyDefinition& key : table_.order.keys) key.sql = rewrite_columns(key.sql, new_name_of);
    table_.columns[position].name = rename.new_name.text;
  }

  void apply(const syntax::SetColumnType& set) {
    const std::size_t position = editor_.position_of(set.column);
    refuse_if_sorted_by("change the type of", set.column);
    if (const KeyDefinition* key = find_key_on(position)) throw_in_use("change the type of", set.column, key->name);
    for (const CheckDefinition& check : table_.checks) {
      const std::vector<std::size_t> used = columns_of(check, table_);
      if (std::ranges::find(used, position) != used.end()) throw_in_use("change the type of", set.column, check.name);
    }
    FromClause rows = scan();
    ExpressionBinder binder({&statement_}, rows.scope, {"USING"});
    ExprPtr value = binder.bind(*set.conversion);
    if (!binder.take_subqueries().empty()) {
      throw Error(ErrorCode::kInvalidQuery, "USING cannot contain a subquery").at(set.conversion->span);
    }
    ColumnDefinition& column = table_.columns[position];
    column.id = table_.next_id++;
    column.type = set.type.value_or(value->type);
    fill(position, std::move(rows), make_cast(std::move(value), column.type));
  }

  void apply(const syntax::SetDefault& set) { editor_.set_default(editor_.position_of(set.column), set.value); }

  void apply(const syntax::SetNotNull& set) {
    ColumnDefinition& column = table_.columns[editor_.position_of(set.column)];
    for (const KeyDefinition& key : table_.keys) {
      if (set.not_null || key.kind != KeyKind::kPrimary || !key.has_column(column.id)) continue;
      throw_in_use("allow NULL in", set.column, key.name);
    }
    column.not_null = set.not_null;
  }

  void apply(const syntax::AddConstraint& add) { editor_.add_constraints(std::span(&add.constraint, 1)); }

  void apply(const syntax::DropConstraint& drop) {
    const auto has_name = [&](const auto& constraint) { return equal_ignoring_case(constraint.name, drop.name.text); };
    if (std::erase_if(table_.checks, has_name) != 0) return;
    for (const KeyDefinition& key : table_.keys) {
      if (!key.is_index() && has_name(key)) return plan_key_drop(editor_.entry(), key.id, drop.cascade, change_);
    }
    if (drop.if_exists) return;
    throw Error(ErrorCode::kInvalidQuery, R"(table "{}" has no constraint "{}")", subject_.entry->name, drop.name.text)
        .at(drop.name.span)
        .hint("duckdb_constraints() lists the names");
  }

  void apply(const syntax::SetSortedBy& set) { editor_.set_order(set.keys); }

  void refuse_if_sorted_by(std::string_view verb, const syntax::Name& column) const {
    if (!table_.order.has_column(table_.columns[editor_.position_of(column)].id)) return;
    throw Error(ErrorCode::kInvalidQuery, R"(cannot {} column "{}": table "{}" is sorted by it)", verb, column.text,
                subject_.entry->name)
        .at(column.span)
        .hint("first run ALTER TABLE with RESET SORTED BY, or SET SORTED BY other keys");
  }

  const KeyDefinition* find_key_on(std::size_t position) const {
    const auto found = std::ranges::find_if(
        table_.keys, [&](const KeyDefinition& key) { return key.has_column(table_.columns[position].id); });
    return found == table_.keys.end() ? nullptr : &*found;
  }

  [[noreturn]] static void throw_in_use(std::string_view verb, const syntax::Name& column, std::string_view user) {
    throw Error(ErrorCode::kInvalidQuery, R"(cannot {} column "{}": "{}" depends on it)", verb, column.text, user)
        .at(column.span)
        .hint("drop that constraint or index first");
  }

  // Of the table as it is before the change.
  FromClause scan() const { return bind_target_table(subject_, {}, {&statement_}); }

  void fill(std::size_t position, FromClause rows, const ExprPtr& value) {
    AssignmentSet values(statement_.columns);
    const std::string& name = table_.columns[position].name;
    Relation relation{.columns = {rows.scope.columns().back().qualified, values.add(value, name)},
                      .names = {"rowid", name}};
    relation.plan = values.project(std::move(rows.plan));
    change_.filled_column = position;
    change_.rows = finish_plan(std::move(relation), statement_);
  }

  const Located& subject_;
  StatementState& statement_;
  TableEditor editor_;
  TableDefinition& table_;
  BoundDefinition change_;
};

}  // namespace

BoundDefinition bind_definition(const syntax::Alter& alter, StatementState& statement) {
  const Located subject = find_subject(alter.kind, alter.path, alter.if_exists, statement.context);
  return subject ? Alteration(subject, statement).bind(alter.action) : BoundDefinition{};
}

}  // namespace tiercel::binding
