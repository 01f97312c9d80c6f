#include "catalog/entry.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {

bool KeyDefinition::has_column(std::uint32_t column_id) const {
  return std::ranges::find(column_ids, column_id) != column_ids.end();
}

bool SortOrder::has_column(std::uint32_t column_id) const {
  return std::ranges::find(column_ids, column_id) != column_ids.end();
}

std::optional<std::size_t> TableDefinition::find_column(std::string_view name) const {
  for (std::size_t position = 0; position < columns.size(); ++position) {
    if (equal_ignoring_case(columns[position].name, name)) return position;
  }
  return std::nullopt;
}

std::size_t TableDefinition::position_of(std::uint32_t column_id) const {
  const auto found = std::ranges::find(columns, column_id, &ColumnDefinition::id);
  TIERCEL_CHECK(found != columns.end());
  return static_cast<std::size_t>(found - columns.begin());
}

std::vector<std::size_t> TableDefinition::positions_of(const KeyDefinition& key) const {
  std::vector<std::size_t> positions;
  for (const std::uint32_t column_id : key.column_ids) positions.push_back(position_of(column_id));
  return positions;
}

const KeyDefinition& TableDefinition::key(std::uint32_t id) const {
  const auto found = std::ranges::find(keys, id, &KeyDefinition::id);
  TIERCEL_CHECK(found != keys.end());
  return *found;
}

const KeyDefinition* TableDefinition::find_index(std::string_view name) const {
  const auto found = std::ranges::find_if(
      keys, [&](const KeyDefinition& key) { return key.is_index() && equal_ignoring_case(key.name, name); });
  return found == keys.end() ? nullptr : &*found;
}

Schema TableDefinition::schema() const {
  Schema schema;
  for (const ColumnDefinition& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

TableShape TableDefinition::shape() const {
  TableShape shape{.schema = schema()};
  for (const ColumnDefinition& column : columns) shape.column_ids.push_back(column.id);
  for (const KeyDefinition& key : keys) shape.indexes.push_back({key.id, positions_of(key), key.is_unique()});
  for (const std::uint32_t column_id : order.column_ids) shape.sort_columns.push_back(position_of(column_id));
  return shape;
}

std::vector<EntryId> CatalogEntry::references() const {
  std::vector<EntryId> references = dependencies;
  if (schema != kNoEntry) references.push_back(schema);
  for (const KeyDefinition& key : table.keys) {
    if (key.kind == KeyKind::kForeign && key.parent_table != id) references.push_back(key.parent_table);
  }
  return references;
}

std::string_view kind_name(EntryKind kind) {
  constexpr std::string_view kNames[] = {"schema", "table", "view", "sequence"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace tiercel
