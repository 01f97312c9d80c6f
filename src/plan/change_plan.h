// A statement that changes one table's rows, as plain data: a query, and what to do with the rows that it yields.
// Its queries all see the database as it was before the statement, and their values have the types of their columns.
#pragma once

#include "plan/plan.h"

namespace tiercel {

class SuppliedRows;

// The values are those of a MERGE's first column.
enum class RowAction : std::uint8_t { kNothing, kInsert, kUpdate, kDelete, kFail };

// A query over rows that are known only once the statement has begun to run.
struct DeferredQuery {
  std::shared_ptr<SuppliedRows> input;
  QueryPlan rows;
};

// The query yields a row id, and then a value for each of the columns. Of two with one id, the first counts.
struct UpdateRows {
  std::vector<std::size_t> columns;
};

struct ConflictRule {
  std::vector<std::uint32_t> key_ids;  // Just one, if there is an update.
  // None for DO NOTHING. Its input is the existing rows, and the proposed ones as further columns.
  std::optional<DeferredQuery> update_query;
  UpdateRows update;
};

// The query yields all of the table's columns.
struct InsertRows {
  std::optional<ConflictRule> on_conflict;
};

// The query yields row ids, with any repeats.
struct DeleteRows {
  bool every_row = false;  // So the query need not run.
};

// The query yields a RowAction, and then the columns of each route in turn. Only those of its action's route count.
struct MergeRows {
  struct Route {
    RowAction action;
    // As for the statement of the action's name. kFail has one, the message.
    std::size_t column_count;
  };
  std::vector<Route> routes;
  UpdateRows update;
};

struct ChangePlan {
  std::variant<InsertRows, UpdateRows, DeleteRows, MergeRows> action;
  QueryPlan rows;
  // Its input is the changed rows, with "INSERT", "UPDATE" or "DELETE" as a further column.
  std::optional<DeferredQuery> returning;
};

}  // namespace tiercel
