#include "optimizer/support/sharing.h"

#include <algorithm>

namespace tiercel {

std::uint32_t first_free_share_id(PlanPtr& root) {
  std::uint32_t id = 0;
  for_each_node(root, [&](PlanPtr& node) {
    if (const auto* share = node->as<Share>()) id = std::max(id, share->id + 1);
  });
  return id;
}

PlanPtr detach_definition(PlanPtr& subplan, std::uint32_t share_id, std::string name, ColumnTable& columns) {
  SharedScan scan{.id = share_id, .name = std::move(name)};
  for (const ColumnId column : available_columns(*subplan))
    scan.columns.push_back({column, copy_column(columns, column)});
  rename_columns(subplan, definitions_of(scan));
  return std::exchange(subplan, make_plan(std::move(scan)));
}

Renaming definitions_of(const SharedScan& scan) {
  Renaming renaming;
  for (const auto& [column, definition] : scan.columns) renaming.emplace(column, definition);
  return renaming;
}

}  // namespace tiercel
