// Gives a syntax tree its meaning: resolves names in a session, types every expression, and makes the logical plan.
// It changes nothing, though a statement that will write takes its turn as the writer here, before it reads.
// Errors carry positions in the text that the statement was parsed from.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "binder/null_order.h"
#include "binder/settings_reader.h"
#include "catalog/session.h"
#include "formats/table_functions.h"
#include "parser/control_syntax.h"
#include "parser/parser.h"
#include "plan/change_plan.h"

namespace tiercel {

struct BindContext {
  Session& session;
  const WriteContext& write;
  const FunctionRegistry& functions;
  MemoryPool& memory;
  const SettingsReader& settings;
  // One for each of Statement::parameter_names. They are bound as literals, so each execution binds anew.
  std::span<const Value> parameters;
  bool enable_external_access = true;
  NullOrder default_null_order = {};
  std::shared_ptr<FileAccess> files = std::make_shared<FileAccess>();
  TypeGuesses* guesses = nullptr;
  Spool* spool = nullptr;

  SourceContext source_context() const { return {memory, files, write.scheduler, write.interrupted, guesses, spool}; }
};

struct BoundQuery {
  QueryPlan plan;
  bool draws_from_sequence = false;  // So it must have run before its transaction commits.
};

// CREATE, ALTER or DROP, as changes to entries, which are made in this order.
struct BoundDefinition {
  Transaction* transaction = nullptr;  // May be null if there is nothing to do.
  std::vector<EntryId> dropped;
  std::vector<CatalogEntry> altered;
  std::optional<CatalogEntry> created;
  // Those of the created table, in its types. With `filled_column`, they are instead each row id of the first altered
  // table, ascending, and its new value in that column.
  std::optional<QueryPlan> rows;
  std::optional<std::size_t> filled_column;
  bool reports_count = false;
};

struct BoundChange {
  Located target;
  ChangePlan plan;
};

struct CopyTarget;  // In formats/copy/copy_target.h.

// COPY ... TO. COPY ... FROM is a BoundChange.
struct BoundCopy {
  QueryPlan rows;
  std::shared_ptr<const CopyTarget> target;
};

// SET, RESET and PRAGMA name = value. The binder does not know which settings there are.
struct BoundSet {
  std::string name;  // In lower case.
  SourceSpan name_span;
  std::optional<Value> value;  // None for RESET.
  SourceSpan value_span;
};

struct BoundExplain {
  std::variant<BoundQuery, BoundDefinition, BoundChange, BoundCopy> subject;  // A BoundDefinition here has rows.
  bool analyze = false;
};

using BoundStatement =
    std::variant<BoundQuery, BoundDefinition, BoundChange, BoundCopy, BoundSet, syntax::Control, BoundExplain>;

BoundStatement bind(const Statement& statement, const BindContext& context);

}  // namespace tiercel
