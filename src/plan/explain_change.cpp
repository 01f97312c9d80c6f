#include "plan/explain_change.h"

#include "plan/explain.h"

namespace tiercel {
namespace {

std::string detail(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("│  {}: {}\n", label, text);
}

std::string details(const UpdateRows& update, const TableDefinition& table) {
  std::string names;
  for (const std::size_t column : update.columns) names += (names.empty() ? "" : ", ") + table.columns[column].name;
  return detail("Updated Columns", names);
}

std::string details(const InsertRows& insert, const TableDefinition& table) {
  if (!insert.on_conflict) return "";
  return detail("On Conflict", insert.on_conflict->update_query ? "DO UPDATE" : "DO NOTHING") +
         details(insert.on_conflict->update, table);
}

std::string details(const DeleteRows& removal, const TableDefinition& /*table*/) {
  return detail("Rows", removal.every_row ? "all" : "");
}

std::string details(const MergeRows& merge, const TableDefinition& table) { return details(merge.update, table); }

}  // namespace

std::string explain_change(const ChangePlan& change, const CatalogEntry& table, const QueryPlan& rows,
                           const PlanProfile* profile, std::uint64_t changed_rows) {
  // In the order of ChangePlan::action.
  constexpr std::string_view kNames[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};
  std::string text(kNames[change.action.index()]);
  if (profile != nullptr) text += fmt::format("  ({} rows)", changed_rows);
  text += "\n" + detail("Table", table.name);
  text += std::visit([&](const auto& action) { return details(action, table.table); }, change.action);
  return text + explain_as_input(rows, profile);
}

}  // namespace tiercel
