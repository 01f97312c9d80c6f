// Runs the statements about whole databases.
#pragma once

#include "api/statements/statement_run.h"

namespace tiercel {

// databases.cpp
// An empty name stands for the current one.
std::shared_ptr<Store> require_store(std::string_view name, Session& session);
void perform(const syntax::Attach& attach, const StatementRun& statement);
void perform(const syntax::Detach& detach, const StatementRun& statement);

// copy_database.cpp
Result perform(const syntax::CopyDatabase& copy, const StatementRun& statement);

// integrity_check.cpp
Result perform(const syntax::IntegrityCheck& check, const StatementRun& statement);

}  // namespace tiercel
