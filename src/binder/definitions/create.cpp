// Binds CREATE.
#include <limits>

#include "binder/definitions/definitions.h"
#include "binder/definitions/table_editor.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"
#include "expression/evaluator.h"
#include "parser/secrets.h"

namespace tiercel::binding {
namespace {

// A change that creates an entry, of which only the kind and the name are set yet.
struct Creation {
  BoundDefinition change;
  CatalogEntry entry;
  bool skipped = false;  // IF NOT EXISTS found the name taken.

  BoundDefinition finish() {
    if (!skipped) change.created = std::move(entry);
    return std::move(change);
  }
};

Creation begin_creation(const syntax::CreateTarget& target, EntryKind kind, const BindContext& context) {
  return with_position(target.path.span(), [&] {
    std::vector<std::string> qualifiers = texts_of(target.path);
    qualifiers.pop_back();
    if (kind == EntryKind::kSchema) {
      if (qualifiers.size() > 1) throw Error(ErrorCode::kSyntax, "a schema's name has at most two parts");
      qualifiers = {qualifiers.empty() ? context.session.current_schema().database : qualifiers[0], "main"};
    }
    const Located schema = context.session.schema_for_writing(qualifiers, target.temporary, context.write);
    Creation creation{
        {.transaction = schema.transaction, .reports_count = true},
        {.kind = kind, .schema = kind == EntryKind::kSchema ? kNoEntry : schema.entry->id, .name = target.path.last()}};
    const EntryPtr existing = schema.transaction->view().find(kind, creation.entry.schema, creation.entry.name);
    if (!existing) return creation;
    if (target.or_replace && existing->kind == kind) {
      plan_drop(*existing, false, creation.change);
    } else if (target.if_not_exists) {
      creation.skipped = true;
    } else {
      throw already_exists_error(*existing).hint(existing->kind == kind ? "use CREATE OR REPLACE to replace it"
                                                                        : "drop it first");
    }
    return creation;
  });
}

std::int64_t number_or(const syntax::ExpressionPtr& option, std::int64_t otherwise, StatementState& statement) {
  if (!option) return otherwise;
  return with_position(option->span, [&] {
    const ExprPtr number = make_cast(bind_standalone(*option, {&statement}, "CREATE SEQUENCE"), TypeId::kBigInt);
    const Value value = evaluate_constant(number, statement.context.memory);
    if (value.is_null()) throw Error(ErrorCode::kInvalidArgument, "an option of a sequence cannot be NULL");
    return static_cast<std::int64_t>(value.as_integral());
  });
}

}  // namespace

Error already_exists_error(const CatalogEntry& existing) {
  return Error(ErrorCode::kAlreadyExists, "{} \"{}\" already exists", kind_name(existing.kind), existing.name);
}

BoundDefinition bind_definition(const syntax::CreateSchema& create, StatementState& statement) {
  Creation creation = begin_creation(create.target, EntryKind::kSchema, statement.context);
  if (creation.change.transaction->store() == statement.context.session.temporary_store()) {
    throw Error(ErrorCode::kInvalidQuery, "the temporary database has only the schema \"main\"");
  }
  if (equal_ignoring_case(creation.entry.name, "information_schema")) {
    creation.skipped = create.target.if_not_exists;
    if (!creation.skipped) throw already_exists_error(creation.entry);
  }
  return creation.finish();
}

BoundDefinition bind_definition(const syntax::CreateTable& create, StatementState& statement) {
  Creation creation = begin_creation(create.target, EntryKind::kTable, statement.context);
  if (create.columns.empty()) throw Error(ErrorCode::kInvalidQuery, "a table must have at least one column");
  TableEditor editor(std::move(creation.entry), *creation.change.transaction, statement);
  editor.add_columns(create.columns);
  editor.add_constraints(create.constraints);
  editor.set_order(create.sorted_by);
  creation.entry = editor.finish();
  return creation.finish();
}

BoundDefinition bind_definition(const syntax::CreateTableAs& create, StatementState& statement) {
  Creation creation = begin_creation(create.target, EntryKind::kTable, statement.context);
  if (!create.with_data) statement.require_settled_types();  // No scan would check a guess.
  Relation rows = bind_query(*create.query, {&statement});
  apply_aliases(rows.names, create.column_names);
  make_names_unique(rows.names);
  TableDefinition& table = creation.entry.table;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    table.columns.push_back({table.next_id++, rows.names[i], statement.columns[rows.columns[i]].type});
  }
  if (!create.sorted_by.empty()) {
    TableEditor editor(std::move(creation.entry), *creation.change.transaction, statement);
    editor.set_order(create.sorted_by);
    creation.entry = editor.finish();
  }
  if (create.with_data) creation.change.rows = finish_plan(std::move(rows), statement);
  return creation.finish();
}

BoundDefinition bind_definition(const syntax::CreateView& create, StatementState& statement) {
  Creation creation = begin_creation(create.target, EntryKind::kView, statement.context);
  ViewDefinition& view = creation.entry.view;
  view.sql = create.query_sql;
  // Only to find its errors now: each use binds the text again.
  statement.open_views.push_back({&creation.entry, schema_name_of(*creation.change.transaction, creation.entry)});
  Relation rows = bind_query(*create.query, {&statement});
  statement.open_views.pop_back();
  const bool is_temporary = creation.change.transaction->store() == statement.context.session.temporary_store();
  if (!is_temporary && (statement.has_credentials || embeds_credentials(view.sql)))
    throw_view_has_credentials(creation.entry.name);
  apply_aliases(rows.names, create.column_names);
  for (const syntax::Name& name : create.column_names) view.column_names.push_back(name.text);
  return creation.finish();
}

BoundDefinition bind_definition(const syntax::CreateSequence& create, StatementState& statement) {
  using Limits = std::numeric_limits<std::int64_t>;
  Creation creation = begin_creation(create.target, EntryKind::kSequence, statement.context);
  SequenceDefinition& sequence = creation.entry.sequence;
  sequence.increment = number_or(create.increment, 1, statement);
  const bool ascends = sequence.increment > 0;
  sequence.min = number_or(create.min, ascends ? 1 : Limits::min(), statement);
  sequence.max = number_or(create.max, ascends ? Limits::max() : -1, statement);
  sequence.start = number_or(create.start, ascends ? sequence.min : sequence.max, statement);
  sequence.cycle = create.cycle;
  if (sequence.increment == 0) throw Error(ErrorCode::kInvalidArgument, "INCREMENT cannot be zero");
  if (sequence.min >= sequence.max) {
    throw Error(ErrorCode::kInvalidArgument, "MINVALUE ({}) must be less than MAXVALUE ({})", sequence.min,
                sequence.max);
  }
  if (sequence.start < sequence.min || sequence.start > sequence.max) {
    throw Error(ErrorCode::kInvalidArgument, "START ({}) must lie between MINVALUE ({}) and MAXVALUE ({})",
                sequence.start, sequence.min, sequence.max);
  }
  return creation.finish();
}

BoundDefinition bind_definition(const syntax::CreateIndex& create, StatementState& statement) {
  const Located table = find_subject(syntax::ObjectKind::kTable, create.table, false, statement.context);
  BoundDefinition change{.transaction = table.transaction, .reports_count = true};
  if (table.transaction->view().find_table_with_index(table.entry->schema, create.name.text)) {
    if (create.if_not_exists) return change;
    throw Error(ErrorCode::kAlreadyExists, "index \"{}\" already exists", create.name.text).at(create.name.span);
  }
  TableEditor editor(*table.entry, *table.transaction, statement);
  editor.add_index(create);
  change.altered.push_back(editor.finish());
  return change;
}

}  // namespace tiercel::binding
