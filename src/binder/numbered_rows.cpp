#include "binder/numbered_rows.h"

namespace tiercel::binding {

NumberedRows::NumberedRows(PlanPtr plan, std::span<const ScopeColumn> columns, const Environment& environment)
    : definition_(std::move(plan)),
      defined_columns_(columns.begin(), columns.end()),
      columns_(environment.columns()),
      share_id_(static_cast<std::uint32_t>(environment.statement->shared_plans.size())),
      defined_number_(add_window(definition_, "row_number", {}, {}, environment)) {
  // The rows may depend on an outer query, so their Share cannot go to the top with the others.
  environment.statement->shared_plans.emplace_back();
}

PlanPtr NumberedRows::scan(std::span<ScopeColumn> columns) {
  ColumnRenewal renewal(columns_);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].qualified = renewal.renew(defined_columns_[i].qualified);
    columns[i].unqualified = renewal.renew(defined_columns_[i].unqualified);
  }
  number_ = renewal.renew(defined_number_);
  SharedScan reading{.id = share_id_, .name = "numbered rows"};
  for (const auto& [renewed, original] : renewal.pairs()) reading.columns.push_back({renewed, original});
  return make_plan(std::move(reading));
}

PlanPtr NumberedRows::define_above(PlanPtr plan) {
  return make_plan(Share{share_id_}, std::move(definition_), std::move(plan));
}

}  // namespace tiercel::binding
