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
#include "catalog/session.h"
#include "parser/parser.h"
#include "plan/plan.h"

namespace tiercel {

struct BindContext {
  Session& session;
  const WriteContext& write;
  const FunctionRegistry& functions;
  MemoryPool& memory;
  // One for each of Statement::parameter_names. They are bound as literals, so each execution binds anew.
  std::span<const Value> parameters;
  bool enable_external_access = true;
  NullOrder default_null_order = {};
};

// Where a new entry goes.
struct CreateSite {
  Transaction* transaction = nullptr;
  EntryId schema = kNoEntry;
  EntryPtr replaced;     // CREATE OR REPLACE drops this.
  bool skipped = false;  // IF NOT EXISTS found the name taken.
};

struct BoundQuery {
  QueryPlan plan;
};

struct BoundCreateTable {
  CreateSite site;
  CatalogEntry entry;
  std::optional<QueryPlan> rows;  // CREATE TABLE AS. Its result has the table's types.
};

struct BoundInsert {
  Located target;
  // Its result has exactly the table's columns and types, with defaults filled in.
  QueryPlan rows;
};

struct BoundCreateView {
  CreateSite site;
  CatalogEntry entry;
};

struct BoundDrop {
  Located target;  // Nothing, under IF EXISTS.
};

// SET, RESET and PRAGMA name = value. The binder does not know which settings there are.
struct BoundSet {
  std::string name;  // In lower case.
  SourceSpan name_span;
  std::optional<Value> value;  // None for RESET.
  SourceSpan value_span;
};

struct BoundCheckpoint {};

struct BoundExplain {
  std::variant<BoundQuery, BoundCreateTable, BoundInsert> subject;  // A BoundCreateTable here has rows.
  bool analyze = false;
};

using BoundStatement = std::variant<BoundQuery, BoundCreateTable, BoundInsert, BoundCreateView, BoundDrop, BoundSet,
                                    BoundCheckpoint, BoundExplain>;

BoundStatement bind(const Statement& statement, const BindContext& context);

}  // namespace tiercel
