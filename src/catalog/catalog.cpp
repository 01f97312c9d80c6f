#include "catalog/catalog.h"

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {

std::shared_ptr<const CatalogEntry> CatalogSnapshot::find(std::string_view name) const {
  const auto found = entries_.find(ascii_lower(name));
  return found == entries_.end() ? nullptr : found->second;
}

std::vector<std::string> CatalogSnapshot::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) names.push_back(entry->name);
  return names;
}

void CatalogSnapshot::create(CatalogEntry entry) {
  entry.id = next_id_++;
  auto& slot = entries_[ascii_lower(entry.name)];
  slot = std::make_shared<const CatalogEntry>(std::move(entry));
}

void CatalogSnapshot::append(std::string_view name, std::uint64_t id, std::vector<RowGroupPtr> row_groups) {
  const auto found = entries_.find(ascii_lower(name));
  if (found == entries_.end() || found->second->id != id) {
    throw Error(ErrorCode::kConflict, "conflict: another connection dropped or replaced table \"{}\"", name);
  }
  auto changed = std::make_shared<CatalogEntry>(*found->second);
  changed->table = changed->table->append(std::move(row_groups));
  found->second = std::move(changed);
}

void CatalogSnapshot::drop(std::string_view name) { entries_.erase(ascii_lower(name)); }

Catalog::Catalog() : current_(std::make_shared<const CatalogSnapshot>()) {}

std::shared_ptr<const CatalogSnapshot> Catalog::snapshot() const {
  const std::scoped_lock lock(snapshot_mutex_);
  return current_;
}

void Catalog::commit(FunctionRef<void(CatalogSnapshot&)> change) {
  const std::scoped_lock turn(commit_mutex_);
  auto changed = std::make_shared<CatalogSnapshot>(*snapshot());
  change(*changed);
  // The old snapshot may be the last owner of a large table, so it is freed after the readers' lock is released.
  std::shared_ptr<const CatalogSnapshot> replaced = std::move(changed);
  const std::scoped_lock lock(snapshot_mutex_);
  current_.swap(replaced);
}

}  // namespace tiercel
