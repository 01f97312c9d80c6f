// What statements need of URLs and secrets.
#pragma once

#include "api/statements/statement_run.h"

namespace tiercel {

std::shared_ptr<FileAccess> file_access(const StatementScope& scope);
StoreOptions remote_store_options(const syntax::Attach& attach, const StatementScope& scope);

void perform(const syntax::CreateSecret& create, const StatementRun& statement);
void perform(const syntax::DropSecret& drop, const StatementRun& statement);

}  // namespace tiercel
