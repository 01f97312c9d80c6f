#include "api/statements/statement_run.h"

namespace tiercel {
namespace {

Located create_at(const CreateSite& site, CatalogEntry entry) {
  if (site.replaced) site.transaction->drop(site.replaced->id);
  return {site.transaction, site.transaction->create(std::move(entry))};
}

}  // namespace

Result run(BoundCreateTable& create, const StatementRun& statement) {
  if (create.site.skipped) return statement.count(std::nullopt);
  const Located table = create_at(create.site, std::move(create.entry));
  if (!create.rows) return statement.count(std::nullopt);
  return statement.count(insert_rows(table, std::move(*create.rows), statement));
}

Result run(BoundCreateView& create, const StatementRun& statement) {
  if (!create.site.skipped) create_at(create.site, std::move(create.entry));
  return statement.count(std::nullopt);
}

Result run(BoundDrop& drop, const StatementRun& statement) {
  if (drop.target) drop.target.transaction->drop(drop.target.entry->id);
  return statement.success();
}

}  // namespace tiercel
