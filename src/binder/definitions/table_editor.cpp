#include "binder/definitions/table_editor.h"

#include <algorithm>
#include <unordered_set>

#include "binder/changes.h"
#include "binder/definitions/stored_sql.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/session_functions.h"
#include "binder/sort_rules.h"
#include "binder/table_rules.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

using ConstraintKind = syntax::Constraint::Kind;

std::vector<std::uint32_t> column_ids_of(std::span<const syntax::Name> names, const CatalogEntry& owner) {
  std::vector<std::uint32_t> ids;
  if (names.empty()) return ids;
  for (const std::size_t position : choose_columns(names, owner)) ids.push_back(owner.table.columns[position].id);
  return ids;
}

[[noreturn]] void throw_column_exists(const syntax::Name& name) {
  throw Error(ErrorCode::kAlreadyExists, "column \"{}\" is defined twice", name.text).at(name.span);
}

bool has_constraint_named(const TableDefinition& table, std::string_view name) {
  const auto has_name = [&](const auto& constraint) { return equal_ignoring_case(constraint.name, name); };
  return std::ranges::any_of(table.checks, has_name) ||
         std::ranges::any_of(table.keys, [&](const KeyDefinition& key) { return !key.is_index() && has_name(key); });
}

// No columns stand for the primary key.
const KeyDefinition& find_parent_key(const CatalogEntry& parent, std::span<const std::uint32_t> column_ids) {
  for (const KeyDefinition& key : parent.table.keys) {
    const bool matches = column_ids.empty()
                             ? key.kind == KeyKind::kPrimary
                             : key.is_unique() && std::ranges::is_permutation(key.column_ids, column_ids);
    if (matches) return key;
  }
  throw Error(ErrorCode::kInvalidQuery, "a foreign key cannot refer to \"{}\": it has no primary key{}", parent.name,
              column_ids.empty() ? "" : " or unique constraint on these columns");
}

OnDelete action_of(syntax::Constraint::OnDelete written) {
  if (written == syntax::Constraint::OnDelete::kRefuse) return OnDelete::kRefuse;
  return written == syntax::Constraint::OnDelete::kCascade ? OnDelete::kCascade : OnDelete::kSetNull;
}

}  // namespace

std::size_t TableEditor::position_of(const syntax::Name& column) const {
  return choose_columns({&column, 1}, entry_).front();
}

void TableEditor::require_free_column_name(const syntax::Name& name) const {
  if (entry_.table.find_column(name.text)) throw_column_exists(name);
}

void TableEditor::add_columns(std::span<const syntax::ColumnDefinition> columns) {
  std::unordered_set<std::string> names;
  for (const ColumnDefinition& column : table().columns) names.insert(ascii_lower(column.name));
  for (const syntax::ColumnDefinition& column : columns) {
    if (!names.insert(ascii_lower(column.name.text)).second) throw_column_exists(column.name);
    table().columns.push_back({table().next_id++, column.name.text, column.type, column.not_null});
    set_default(table().columns.size() - 1, column.default_value);
  }
}

void TableEditor::set_default(std::size_t position, const syntax::StoredExpression& value) {
  ColumnDefinition& column = table().columns[position];
  column.default_sql.reset();
  if (!value.tree) return;
  // A sequence is looked for beside the table too, as a view's tables are.
  statement_.open_views.push_back({&entry_, schema_name_of(transaction_, entry_)});
  with_position(value.tree->span, [&] {
    // Before binding, which would take a turn as the writer of the sequence's database.
    column.default_sql = rewrite_sequences(value.sql, [&](const std::string& name) {
      const Located sequence = find_sequence(name, statement_);
      if (sequence.transaction != &transaction_) {
        throw Error(ErrorCode::kUnsupported, "a default cannot use a sequence of another database");
      }
      return stored_name(transaction_.view(), *sequence.entry, entry_.schema);
    });
    make_cast(bind_standalone(*value.tree, {&statement_}, "DEFAULT"), column.type);
  });
  statement_.open_views.pop_back();
}

// An unnamed constraint is called table_column_end, as in DuckDB.
std::string TableEditor::choose_name(const syntax::Name& given, std::span<const std::size_t> columns,
                                     std::string_view end) const {
  if (!given.text.empty()) {
    if (!has_constraint_named(entry_.table, given.text)) return given.text;
    throw Error(ErrorCode::kAlreadyExists, R"(table "{}" already has a constraint "{}")", entry_.name, given.text)
        .at(given.span);
  }
  std::string stem = entry_.name + "_";
  for (const std::size_t position : columns) stem += ascii_lower(entry_.table.columns[position].name) + "_";
  stem += end;
  std::string name = stem;
  for (int number = 2; has_constraint_named(entry_.table, name); ++number) name = fmt::format("{}_{}", stem, number);
  return name;
}

void TableEditor::add_check(const syntax::Constraint& constraint) {
  const syntax::Expression& condition = *constraint.check.tree;
  contains_node(condition, [](const syntax::Expression& node) {
    const auto* call = node.as<syntax::Call>();
    if (node.as<syntax::Subquery>() || node.as<syntax::ColumnPosition>() ||
        (call && is_sequence_function(call->name.text))) {
      throw Error(ErrorCode::kInvalidQuery, "CHECK cannot contain a subquery, a column number or a sequence")
          .at(node.span);
    }
    return false;
  });
  const Scope scope = scope_of(entry_, statement_.columns);
  ExpressionBinder({&statement_}, scope, {"CHECK"}).bind_conjuncts(condition);

  CheckDefinition check{.sql = without_qualifiers(constraint.check.sql, entry_)};
  check.name = choose_name(constraint.name, columns_of(check, table()), "check");
  table().checks.push_back(std::move(check));
}

void TableEditor::add_unique_key(const syntax::Constraint& constraint) {
  const bool is_primary = constraint.kind == ConstraintKind::kPrimaryKey;
  if (is_primary && std::ranges::find(table().keys, KeyKind::kPrimary, &KeyDefinition::kind) != table().keys.end()) {
    throw Error(ErrorCode::kInvalidQuery, "table \"{}\" cannot have more than one primary key", entry_.name);
  }
  KeyDefinition key{.id = table().next_id++,
                    .kind = is_primary ? KeyKind::kPrimary : KeyKind::kUnique,
                    .column_ids = column_ids_of(constraint.columns, entry_)};
  const std::vector<std::size_t> positions = table().positions_of(key);
  key.name = choose_name(constraint.name, positions, is_primary ? "pkey" : "key");
  for (const std::size_t position : positions) table().columns[position].not_null |= is_primary;
  table().keys.push_back(std::move(key));
}

// A bare name is looked for beside the table first, since the parent must be in its database.
const CatalogEntry& TableEditor::find_parent(const syntax::Path& path) const {
  const std::vector<std::string> names = texts_of(path);
  Session& session = statement_.context.session;
  Located schema{&transaction_, transaction_.view().find(entry_.schema)};
  Located parent;
  if (names.size() == 1) {
    parent = {&transaction_, transaction_.view().find(EntryKind::kTable, entry_.schema, path.last())};
  } else {
    schema = session.find_schema(std::span(names).first(names.size() - 1));
  }
  if (schema.transaction == &transaction_ && schema.entry->id == entry_.schema &&
      equal_ignoring_case(path.last(), entry_.name)) {
    return entry_;
  }
  if (!parent) parent = session.find(EntryKind::kTable, names);
  if (!parent) throw unknown_table_error(path.last(), session.visible_names(EntryKind::kTable));
  if (parent.entry->kind != EntryKind::kTable) {
    throw Error(ErrorCode::kInvalidQuery, "a foreign key cannot refer to \"{}\": it is a view", parent.entry->name);
  }
  if (parent.transaction != &transaction_) {
    throw Error(ErrorCode::kUnsupported, "a foreign key cannot refer to a table of another database");
  }
  return *parent.entry;  // The transaction's snapshot keeps it.
}

void TableEditor::add_foreign_key(const syntax::Constraint& constraint) {
  const CatalogEntry& parent =
      *with_position(constraint.parent.span(), [&] { return &find_parent(constraint.parent); });
  const std::vector<std::uint32_t> own_ids = column_ids_of(constraint.columns, entry_);
  std::vector<std::uint32_t> parent_ids = column_ids_of(constraint.parent_columns, parent);
  const KeyDefinition& parent_key = find_parent_key(parent, parent_ids);
  if (parent_ids.empty()) parent_ids = parent_key.column_ids;
  if (own_ids.size() != parent_ids.size()) {
    throw Error(ErrorCode::kInvalidQuery, "the foreign key has {} columns, but the key that it refers to has {}",
                own_ids.size(), parent_ids.size());
  }

  KeyDefinition key{.id = table().next_id++,
                    .kind = KeyKind::kForeign,
                    .parent_table = parent.id,
                    .parent_key_id = parent_key.id,
                    .on_delete = action_of(constraint.on_delete)};
  std::string name_end;
  for (const std::uint32_t parent_id : parent_key.column_ids) {
    key.column_ids.push_back(own_ids[std::ranges::find(parent_ids, parent_id) - parent_ids.begin()]);
    const ColumnDefinition& own = table().columns[table().position_of(key.column_ids.back())];
    const ColumnDefinition& theirs = parent.table.columns[parent.table.position_of(parent_id)];
    if (own.type != theirs.type) {
      throw Error(ErrorCode::kTypeMismatch, R"(column "{}" of type {} cannot refer to "{}" of type {})", own.name,
                  own.type.name(), theirs.name, theirs.type.name());
    }
    name_end += ascii_lower(theirs.name) + "_";
  }
  key.name = choose_name(constraint.name, table().positions_of(key), name_end + "fkey");
  table().keys.push_back(std::move(key));
}

void TableEditor::add_constraints(std::span<const syntax::Constraint> constraints) {
  // Foreign keys go last, since one may refer to a key of this table that is written after it.
  for (const bool foreign : {false, true}) {
    for (const syntax::Constraint& constraint : constraints) {
      if ((constraint.kind == ConstraintKind::kForeignKey) != foreign) continue;
      with_position(constraint.span, [&] {
        if (foreign) return add_foreign_key(constraint);
        constraint.kind == ConstraintKind::kCheck ? add_check(constraint) : add_unique_key(constraint);
      });
    }
  }
}

void TableEditor::set_order(std::span<const syntax::StoredSortKey> keys) {
  SortOrder order;
  const auto first_column = statement_.columns.size();
  const Scope scope = scope_of(entry_, statement_.columns);
  const auto note_column = [&](ColumnId column) {
    const std::size_t position = static_cast<std::size_t>(column) - first_column;
    if (position >= table().columns.size()) return;
    if (const std::uint32_t id = table().columns[position].id; !order.has_column(id)) order.column_ids.push_back(id);
  };
  for (const auto& [value, descending, nulls_first] : keys) {
    for (const ExprPtr& bound : bind_sort_values(*value.tree, scope, statement_)) for_each_column(*bound, note_column);
    order.keys.push_back({without_qualifiers(value.sql, entry_), descending, nulls_first});
  }
  if (order.keys == table().order.keys) return;
  if (!keys.empty()) order.id = table().next_id++;
  table().order = std::move(order);
}

void TableEditor::add_index(const syntax::CreateIndex& index) {
  table().keys.push_back({.id = table().next_id++,
                          .kind = index.unique ? KeyKind::kUniqueIndex : KeyKind::kIndex,
                          .name = index.name.text,
                          .column_ids = column_ids_of(index.columns, entry_)});
}

CatalogEntry TableEditor::finish() {
  entry_.dependencies = sequences_of(table().columns, entry_.schema, transaction_.view());
  return std::move(entry_);
}

}  // namespace tiercel::binding
