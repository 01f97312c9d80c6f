#include "plan/explain_change.h"

namespace tiercel {
namespace {

void add_details(const UpdateRows& update, const TableDefinition& table, Description& step) {
  std::string names;
  for (const std::size_t column : update.columns) names += (names.empty() ? "" : ", ") + table.columns[column].name;
  step.add("Updated Columns", names);
}

void add_details(const InsertRows& insert, const TableDefinition& table, Description& step) {
  if (!insert.on_conflict) return;
  step.add("On Conflict", insert.on_conflict->update_query ? "DO UPDATE" : "DO NOTHING");
  add_details(insert.on_conflict->update, table, step);
}

void add_details(const DeleteRows& removal, const TableDefinition& /*table*/, Description& step) {
  if (removal.every_row) step.add("Rows", "all");
}

void add_details(const MergeRows& merge, const TableDefinition& table, Description& step) {
  add_details(merge.update, table, step);
}

}  // namespace

PlanDescription explain_change(const ChangePlan& change, const CatalogEntry& table, const QueryPlan& rows,
                               const PlanProfile* profile, std::uint64_t changed_rows) {
  // In the order of ChangePlan::action.
  constexpr std::string_view kNames[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};
  Description step{kNames[change.action.index()], {{"Table", table.name}}};
  if (profile != nullptr) step.row_count = changed_rows;
  std::visit([&](const auto& action) { add_details(action, table.table, step); }, change.action);
  return describe_plan(rows, profile, std::move(step));
}

}  // namespace tiercel
