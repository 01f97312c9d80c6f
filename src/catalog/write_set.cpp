#include "catalog/write_set.h"

#include <algorithm>

#include "common/error.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_conflict(std::string_view what, std::string_view name, Rival rival) {
  throw Error(ErrorCode::kConflict, "transaction conflict: another transaction {} {} \"{}\"",
              rival == Rival::kActive ? "is changing" : "has changed", what, name)
      .hint("roll back, and run the transaction again");
}

bool share_a_row(const TableChanges& a, const TableChanges& b) {
  return a.deleted.intersects(b.deleted) || a.deleted.intersects(b.updated) || a.updated.intersects(b.deleted) ||
         a.updated.intersects(b.updated);
}

}  // namespace

void WriteSet::define(const CatalogEntry& entry, const CatalogEntry* earlier) {
  defined.insert(entry.id);
  if (earlier == nullptr || EntryName(*earlier) != EntryName(entry)) names.emplace(entry);
  for (const KeyDefinition& key : entry.table.keys) {
    // No schema lies within another, so that namespace is free for the names of indexes.
    const bool is_new_index = key.is_index() && (earlier == nullptr || !earlier->table.find_index(key.name));
    if (is_new_index) names.emplace(EntryKind::kSchema, entry.schema, key.name);
  }
  const std::vector<EntryId> references = entry.references();
  relied_on.insert(references.begin(), references.end());
}

void WriteSet::unite(const WriteSet& other) {
  defined.insert(other.defined.begin(), other.defined.end());
  names.insert(other.names.begin(), other.names.end());
  relied_on.insert(other.relied_on.begin(), other.relied_on.end());
  sequences.insert(other.sequences.begin(), other.sequences.end());
  for (const auto& [id, added] : other.tables) {
    const auto [found, is_new] = tables.try_emplace(id, added);
    if (is_new) continue;
    TableChanges& changes = found->second;
    changes.deleted.unite(added.deleted);
    changes.updated.unite(added.updated);
    std::vector<std::uint32_t>& columns = changes.updated_column_ids;
    for (const std::uint32_t column : added.updated_column_ids) {
      if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
    }
  }
}

void check_conflicts(const WriteSet& wanted, const CatalogSnapshot& snapshot, const WriteSet& other, Rival rival) {
  const auto fail = [&](std::string_view what, EntryId id) {
    const EntryPtr entry = snapshot.find(id);
    throw_conflict(what, entry ? entry->name : "(dropped)", rival);
  };
  for (const EntryName& name : wanted.names) {
    if (other.names.contains(name)) throw_conflict("the meaning of the name", name.lower_name, rival);
  }
  for (const EntryId id : wanted.defined) {
    if (other.defined.contains(id)) fail("the definition of", id);
    if (other.relied_on.contains(id)) fail("something that depends on", id);
    if (rival == Rival::kCommitted && (other.tables.contains(id) || other.opaque_tables.contains(id))) {
      fail("rows of", id);
    }
  }
  for (const EntryId id : wanted.relied_on) {
    if (other.defined.contains(id)) fail("the definition of", id);
  }
  for (const auto& [id, changes] : wanted.tables) {
    if (other.defined.contains(id)) fail("the definition of", id);
    const auto theirs = other.tables.find(id);
    if (theirs != other.tables.end() && share_a_row(changes, theirs->second)) fail("the same row of", id);
    if (other.opaque_tables.contains(id) && !(changes.deleted.empty() && changes.updated.empty())) fail("rows of", id);
  }
}

}  // namespace tiercel
