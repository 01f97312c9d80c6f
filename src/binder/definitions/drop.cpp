// Binds DROP, and finds what else has to go.
#include <algorithm>
#include <set>

#include "binder/definitions/definitions.h"
#include "binder/definitions/stored_sql.h"

namespace tiercel::binding {
namespace {

using syntax::ObjectKind;

EntryKind entry_kind_of(ObjectKind kind) {
  constexpr EntryKind kKinds[] = {EntryKind::kSchema, EntryKind::kTable, EntryKind::kView, EntryKind::kSequence,
                                  EntryKind::kTable};
  return kKinds[static_cast<std::size_t>(kind)];
}

Located look_up(ObjectKind kind, const syntax::Path& path, bool if_exists, const BindContext& context) {
  try {
    if (kind == ObjectKind::kIndex) return context.session.find_index_for_writing(texts_of(path), context.write);
    return context.session.find_for_writing(entry_kind_of(kind), texts_of(path), context.write);
  } catch (const Error& error) {
    if (if_exists && error.code() == ErrorCode::kUnknownTable) return {};  // Its schema is missing.
    throw;
  }
}

[[noreturn]] void throw_needed(std::string_view kind, std::string_view name, const CatalogEntry& dependent) {
  throw Error(ErrorCode::kInvalidQuery, R"(cannot drop {} "{}": {} "{}" depends on it)", kind, name,
              kind_name(dependent.kind), dependent.name)
      .hint("drop that first, or use DROP ... CASCADE");
}

// The entry, and the members of a schema.
std::set<EntryId> find_doomed(const CatalogEntry& entry, bool cascade, const Definitions& definitions) {
  std::set<EntryId> doomed = {entry.id};
  for (const auto& [id, other] : definitions.entries) {
    if (other->schema != entry.id) continue;
    if (!cascade) throw_needed(kind_name(entry.kind), entry.name, *other);
    doomed.insert(id);
  }
  return doomed;
}

// The table without the foreign keys and defaults that need a doomed entry. As in PostgreSQL, it keeps its rows.
CatalogEntry without_references(CatalogEntry table, const std::set<EntryId>& doomed, const CatalogSnapshot& snapshot) {
  std::erase_if(table.table.keys, [&](const KeyDefinition& key) { return doomed.contains(key.parent_table); });
  for (ColumnDefinition& column : table.table.columns) {
    const std::vector<EntryId> sequences = sequences_of({&column, 1}, table.schema, snapshot);
    if (std::ranges::any_of(sequences, [&](EntryId id) { return doomed.contains(id); })) column.default_sql.reset();
  }
  table.dependencies = sequences_of(table.table.columns, table.schema, snapshot);
  return table;
}

}  // namespace

Located find_subject(ObjectKind kind, const syntax::Path& path, bool if_exists, const BindContext& context) {
  return with_position(path.span(), [&] {
    const EntryKind wanted = entry_kind_of(kind);
    Located found = look_up(kind, path, if_exists, context);
    if (found && found.entry->kind != wanted) {
      throw Error(ErrorCode::kUnknownTable, "\"{}\" is a {}, not a {}", found.entry->name, kind_name(found.entry->kind),
                  kind_name(wanted));
    }
    if (found || if_exists) return found;
    if (kind == ObjectKind::kIndex) throw Error(ErrorCode::kUnknownTable, "index \"{}\" does not exist", path.last());
    throw Error(ErrorCode::kUnknownTable, "{} \"{}\" does not exist", kind_name(wanted), path.last())
        .suggest(closest_name(path.last(), context.session.visible_names(wanted)));
  });
}

void plan_drop(const CatalogEntry& entry, bool cascade, BoundDefinition& change) {
  if (entry.id == kMainSchema) throw Error(ErrorCode::kInvalidQuery, "the schema \"main\" cannot be dropped");
  const Definitions& definitions = *change.transaction->view().definitions();
  const std::set<EntryId> doomed = find_doomed(entry, cascade, definitions);
  change.dropped.assign(doomed.begin(), doomed.end());

  const auto is_doomed = [&](EntryId id) { return doomed.contains(id); };
  for (const auto& [id, other] : definitions.entries) {
    if (is_doomed(id) || std::ranges::none_of(other->references(), is_doomed)) continue;
    if (!cascade) throw_needed(kind_name(entry.kind), entry.name, *other);
    change.altered.push_back(without_references(*other, doomed, change.transaction->view()));
  }
}

void plan_key_drop(CatalogEntry& table, std::uint32_t key_id, bool cascade, BoundDefinition& change) {
  const KeyDefinition key = table.table.key(key_id);
  const auto is_orphan = [&](const KeyDefinition& other) {
    return other.parent_table == table.id && other.parent_key_id == key_id;
  };
  for (const auto& [id, other] : change.transaction->view().definitions()->entries) {
    const auto planned = std::ranges::find(change.altered, id, &CatalogEntry::id);
    CatalogEntry* edited = id == table.id ? &table : planned != change.altered.end() ? &*planned : nullptr;
    if (std::ranges::none_of((edited ? *edited : *other).table.keys, is_orphan)) continue;
    if (!cascade) throw_needed(key.is_index() ? "index" : "constraint", key.name, *other);
    std::erase_if((edited ? *edited : change.altered.emplace_back(*other)).table.keys, is_orphan);
  }
  std::erase(table.table.keys, key);
}

BoundDefinition bind_definition(const syntax::Drop& drop, StatementState& statement) {
  const Located subject = find_subject(drop.kind, drop.path, drop.if_exists, statement.context);
  if (!subject) return {};
  BoundDefinition change{subject.transaction};
  if (drop.kind != ObjectKind::kIndex) {
    plan_drop(*subject.entry, drop.cascade, change);
    return change;
  }
  CatalogEntry table = *subject.entry;
  plan_key_drop(table, table.table.find_index(drop.path.last())->id, drop.cascade, change);
  change.altered.push_back(std::move(table));
  return change;
}

}  // namespace tiercel::binding
