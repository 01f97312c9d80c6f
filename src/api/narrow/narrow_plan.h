// A plan for one of the shapes in binder/narrow_statements.h. It goes straight to the table, with no optimizer and no
// pipelines, and gives the results and errors that the general path would. One thread uses it at a time.
#pragma once

#include "api/result.h"
#include "binder/narrow_statements.h"
#include "plan/row_rules.h"

namespace tiercel {

class NarrowPlan {
 public:
  virtual ~NarrowPlan() = default;
  // Gives nothing, and has then changed nothing, if these parameters need the general path.
  virtual std::optional<Result> run(Transaction& transaction, std::span<const Value> parameters) = 0;
};

// The database outlives the plan.
std::unique_ptr<NarrowPlan> make_row_insert(const BoundRowInsert& bound, RowRules rules, const Database& database,
                                            const Optimizations& optimizations);
std::unique_ptr<NarrowPlan> make_key_lookup(BoundKeyLookup bound, EntryId table, const Database& database);

}  // namespace tiercel
