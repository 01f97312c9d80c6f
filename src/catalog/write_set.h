// What one transaction has changed. It says what to commit, and what another transaction may not touch.
#pragma once

#include <map>
#include <set>

#include "catalog/snapshot.h"

namespace tiercel {

struct WriteSet {
  std::set<EntryId> defined;    // Created, altered or dropped.
  std::set<EntryName> names;    // Taken by creating or renaming.
  std::set<EntryId> relied_on;  // What the new definitions refer to.
  std::map<EntryId, TableChanges> tables;
  // Tables of which any row may have changed: another process changed them, and its log is gone.
  std::set<EntryId> opaque_tables;
  std::set<EntryId> sequences;  // Drawn from. This conflicts with nothing.

  bool empty() const { return defined.empty() && tables.empty() && sequences.empty(); }
  // Notes that the entry was created, or altered from `earlier`.
  void define(const CatalogEntry& entry, const CatalogEntry* earlier);
  void unite(const WriteSet& other);
};

enum class Rival : std::uint8_t { kActive, kCommitted };

// Throws kConflict if a transaction that sees `snapshot` may not do `wanted`, because of what a rival has done.
//
// The first to change a row, a definition or a name holds it. A definition may change under a rival's uncommitted rows,
// and that rival then cannot commit.
void check_conflicts(const WriteSet& wanted, const CatalogSnapshot& snapshot, const WriteSet& other, Rival rival);

}  // namespace tiercel
