#include "catalog/snapshot.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {
namespace {

// Another entry may have taken the name already, as when two tables swap theirs in one commit.
void release_name(Definitions& definitions, const CatalogEntry& entry) {
  const auto named = definitions.names.find(EntryName(entry));
  if (named != definitions.names.end() && named->second == entry.id) definitions.names.erase(named);
}

}  // namespace

EntryName::EntryName(EntryKind kind, EntryId schema, std::string_view name)
    : schema(schema), space(kind == EntryKind::kView ? EntryKind::kTable : kind), lower_name(ascii_lower(name)) {}

CatalogSnapshot::CatalogSnapshot() : definitions_(std::make_shared<Definitions>()) {
  put(std::make_shared<CatalogEntry>(CatalogEntry{.id = kMainSchema, .kind = EntryKind::kSchema, .name = "main"}), {});
}

EntryPtr CatalogSnapshot::find(EntryKind kind, EntryId schema, std::string_view name) const {
  const auto found = definitions_->names.find(EntryName(kind, schema, name));
  return found == definitions_->names.end() ? nullptr : find(found->second);
}

EntryPtr CatalogSnapshot::find(EntryId id) const {
  const auto found = definitions_->entries.find(id);
  return found == definitions_->entries.end() ? nullptr : found->second;
}

EntryPtr CatalogSnapshot::find_table_with_index(EntryId schema, std::string_view index_name) const {
  for (const auto& [id, entry] : definitions_->entries) {
    if (entry->schema == schema && entry->table.find_index(index_name)) return entry;
  }
  return nullptr;
}

const CatalogSnapshot::TableState& CatalogSnapshot::table_state(EntryId id) const {
  const auto found = std::ranges::lower_bound(tables_, id, {}, &TableState::id);
  TIERCEL_CHECK(found != tables_.end() && found->id == id);
  return *found;
}

CatalogSnapshot::TableState& CatalogSnapshot::table_state(EntryId id) {
  return const_cast<TableState&>(std::as_const(*this).table_state(id));
}

Definitions& CatalogSnapshot::edit_definitions() {
  if (definitions_.use_count() > 1) definitions_ = std::make_shared<Definitions>(*definitions_);
  return const_cast<Definitions&>(*definitions_);
}

void CatalogSnapshot::put(EntryPtr entry, const StorageContext& context, TablePtr version) {
  const EntryId id = entry->id;
  const EntryPtr earlier = find(id);
  if (entry->kind == EntryKind::kTable) {
    if (!version) {
      version = earlier ? table(id)->reshape(entry->table.shape()) : Table::create(entry->table.shape(), context);
    }
    if (!earlier) tables_.insert(std::ranges::lower_bound(tables_, id, {}, &TableState::id), {id});
    table_state(id).version = std::move(version);
  }
  Definitions& definitions = edit_definitions();
  if (entry->kind == EntryKind::kSequence && !earlier) definitions.counters[id] = std::make_shared<SequenceCounter>(0);
  if (earlier) release_name(definitions, *earlier);
  definitions.names.insert_or_assign(EntryName(*entry), id);
  definitions.entries[id] = std::move(entry);
  next_entry_id = std::max(next_entry_id, id + 1);
}

void CatalogSnapshot::erase(EntryId id) {
  const EntryPtr entry = find(id);
  if (!entry) return;
  Definitions& definitions = edit_definitions();
  release_name(definitions, *entry);
  definitions.entries.erase(id);
  definitions.counters.erase(id);
  std::erase_if(tables_, [id](const TableState& table) { return table.id == id; });
}

void CatalogSnapshot::set_counter(EntryId id, std::shared_ptr<SequenceCounter> counter) {
  edit_definitions().counters[id] = std::move(counter);
}

}  // namespace tiercel
