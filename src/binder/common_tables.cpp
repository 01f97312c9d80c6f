#include "binder/common_tables.h"

#include <algorithm>
#include <unordered_set>

#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

Relation bind_definition(const CommonTableBinding& binding) {
  if (std::optional<Relation> recursive = bind_recursive_table(binding)) return std::move(*recursive);
  Relation relation = bind_query(*binding.table->query, binding.environment);
  name_columns_as(*binding.table, relation);
  return relation;
}

Relation scan_shared(const CommonTableBinding& binding) {
  Relation relation{.columns = binding.shared_columns, .names = binding.shared_names};
  ColumnRenewal renewal(binding.environment.columns());
  renewal.renew_all(relation.columns);
  SharedScan scan{*binding.share_id, binding.table->name.text};
  for (const auto& [renewed, original] : renewal.pairs()) scan.columns.push_back({renewed, original});
  relation.plan = make_plan(std::move(scan));
  return relation;
}

Relation bind_use(CommonTableBinding& binding) {
  if (binding.working) return scan_working_rows(binding);
  if (binding.share_id) return scan_shared(binding);
  if (binding.table->mention_count < 2 || binding.table->not_materialized) return bind_definition(binding);

  const std::size_t uses_before = count_outer_uses(binding.environment);
  Relation relation = bind_definition(binding);
  if (count_outer_uses(binding.environment) != uses_before) return relation;

  std::vector<PlanPtr>& shared_plans = binding.environment.statement->shared_plans;
  binding.share_id = static_cast<std::uint32_t>(shared_plans.size());
  binding.shared_columns = std::move(relation.columns);
  binding.shared_names = std::move(relation.names);
  shared_plans.push_back(std::move(relation.plan));
  return scan_shared(binding);
}

}  // namespace

CommonTableScope::CommonTableScope(std::span<const std::unique_ptr<syntax::CommonTable>> tables,
                                   const Environment& outside)
    : inside_(outside) {
  bindings_.reserve(tables.size());  // They point at each other.
  std::unordered_set<std::string> names;
  for (const std::unique_ptr<syntax::CommonTable>& table : tables) {
    if (!names.insert(ascii_lower(table->name.text)).second) {
      throw Error(ErrorCode::kAlreadyExists, "WITH defines \"{}\" twice", table->name.text).at(table->name.span);
    }
    bindings_.push_back({table.get(), inside_});
    inside_.common_tables = &bindings_.back();
  }
}

std::optional<Relation> bind_common_table(std::string_view name, const Environment& environment) {
  for (auto* binding = environment.common_tables; binding; binding = binding->environment.common_tables) {
    if (equal_ignoring_case(binding->table->name.text, name)) return bind_use(*binding);
  }
  return std::nullopt;
}

std::size_t count_outer_uses(const Environment& environment) {
  std::size_t count = ExpressionBinder::count_loans(environment.outer);
  for (const auto* binding = environment.common_tables; binding; binding = binding->environment.common_tables) {
    if (binding->working) count += binding->working->use_count;
  }
  return count;
}

void name_columns_as(const syntax::CommonTable& table, Relation& relation) {
  const std::span<const syntax::Name> aliases = table.column_names;
  apply_aliases(relation.names, aliases.first(std::min(aliases.size(), relation.names.size())));
  make_names_unique(relation.names);
}

std::vector<std::string> common_table_names(const Environment& environment) {
  std::vector<std::string> names;
  for (const auto* binding = environment.common_tables; binding; binding = binding->environment.common_tables) {
    names.push_back(binding->table->name.text);
  }
  return names;
}

}  // namespace tiercel::binding
