// Binds UPDATE and DELETE. Each is a query for the ids of the rows to change.
#include "binder/changes.h"
#include "binder/expression_binder.h"

namespace tiercel::binding {
namespace {

struct ChosenRows {
  FromClause from;
  ExprPtr row_id;
};

ChosenRows choose_rows(std::span<const syntax::TablePtr> others, const syntax::Expression* where,
                       const ChangeSite& site) {
  FromClause from = bind_target_table(site.target, site.change.alias, site.environment);
  ExprPtr row_id = site.environment.columns().reference(from.scope.columns().back().qualified);
  if (!others.empty()) {
    FromClause joined = bind_from(others, site.environment);
    from.plan = make_plan(Join{}, std::move(from.plan), std::move(joined.plan));
    from.scope.append(std::move(joined.scope));
  }
  if (where) {
    ExpressionBinder binder(site.environment, from.scope, {"WHERE"});
    from.plan = filter_by(std::move(from.plan), binder.bind_conjuncts(*where));
  }
  return {std::move(from), std::move(row_id)};
}

}  // namespace

ChangePlan bind_change(const syntax::Update& update, const ChangeSite& site) {
  auto [from, row_id] = choose_rows(update.from, update.where.get(), site);
  ExpressionBinder binder(site.environment, from.scope, {"UPDATE"});
  auto [columns, values] = bind_assignments(update.assignments, binder, site);
  values.insert(values.begin(), row_id);
  return {UpdateRows{std::move(columns)},
          finish_rows(join_subqueries(std::move(from.plan), binder.take_subqueries()), values, site)};
}

ChangePlan bind_change(const syntax::Delete& removal, const ChangeSite& site) {
  auto [from, row_id] = choose_rows(removal.from, removal.where.get(), site);
  return {DeleteRows{.every_row = removal.from.empty() && !removal.where},
          finish_rows(std::move(from.plan), {row_id}, site)};
}

}  // namespace tiercel::binding
