// Checks the rows that a table already has against its constraints.
#pragma once

#include "api/statements/statement_run.h"

namespace tiercel {

// Calls report() with a kConstraint error for each constraint that some row breaks. Those that the table had in
// `earlier` as well are trusted. Keys come first, and a report that throws ends the work.
void validate_rows(const Located& table, const TableDefinition& earlier, const StatementRun& statement,
                   FunctionRef<void(const Error&)> report);

}  // namespace tiercel
