// What surrounds the part of a statement that is being bound, and what binding a query gives.
#pragma once

#include <string>
#include <vector>

#include "binder/binder.h"
#include "parser/syntax.h"

namespace tiercel::binding {

class ExpressionBinder;
struct CommonTableBinding;

struct OpenView {
  const CatalogEntry* entry;
  SchemaName home;  // Where its names are looked for first.
};

// The columns of a stored table have consecutive ids in its scan.
struct ScannedTable {
  EntryPtr entry;
  ColumnId first_column;
  Transaction* transaction;
};

// One for each statement.
class StatementState {
 public:
  StatementState(const BindContext& context, std::size_t text_bytes);

  // Aliases, views and common tables are bound again at each use, so a short text can stand for an exponentially large
  // plan. Whatever adds to the plan counts its nodes here, which throws kLimitExceeded before memory runs out.
  void count_nodes(std::size_t count);
  std::size_t node_count() const { return node_count_; }

  // The statement must not run on types that a file's sample suggests: it shows a type, or cannot be run twice.
  void require_settled_types() const;

  // Session::find(), from within the view that is being bound, if any.
  Located find(EntryKind kind, const syntax::Path& path) const;
  const SchemaName* home() const { return open_views.empty() ? nullptr : &open_views.back().home; }

  const BindContext& context;
  ColumnTable columns;
  std::uint32_t recursion_count = 0;
  std::vector<PlanPtr> shared_plans;  // By the id of their Share. Each uses only those before it. May be null.
  std::vector<OpenView> open_views;   // Those being bound, outermost first.
  // While a stored default is being bound: its table, in whose database its sequences are.
  const Located* owner_of_stored_sql = nullptr;
  bool draws_from_sequence = false;
  bool has_credentials = false;  // In the path or the connection string of a table function.
  bool only_describes = false;   // The plan will not run: only the names and types of its columns matter.
  std::vector<ScannedTable> scanned_tables;

 private:
  std::size_t node_count_ = 0;
  std::size_t max_node_count_;
};

// Passed by value. What it points to is on the stack of a caller.
struct Environment {
  StatementState* statement;
  ExpressionBinder* outer = nullptr;            // The next level at which to look for a column.
  CommonTableBinding* common_tables = nullptr;  // The innermost of a chain.

  const BindContext& context() const { return statement->context; }
  ColumnTable& columns() const { return statement->columns; }
};

// Every column is available from the plan, so none belongs to an outer query. One may appear more than once.
struct Relation {
  struct OtherName {
    std::string name;
    std::size_t position;
  };

  PlanPtr plan;
  ColumnList columns;
  std::vector<std::string> names;
  std::vector<OtherName> other_names;  // What later operands of a set operation call the columns, for its ORDER BY.
};

// Puts the shared plans above the relation's, and takes the statement's columns.
QueryPlan finish_plan(Relation relation, StatementState& statement);

// Runs `action`, and gives a position to an error that has none.
template <typename Action>
auto with_position(SourceSpan span, Action&& action) {
  try {
    return action();
  } catch (Error& error) {
    error.at(span);
    throw;
  }
}

}  // namespace tiercel::binding
