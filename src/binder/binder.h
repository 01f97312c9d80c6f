// Gives a syntax tree its meaning: resolves names against one catalog snapshot, types every expression, and makes the
// logical plan. It changes nothing. Errors carry positions in the text that the statement was parsed from.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "binder/null_order.h"
#include "catalog/catalog.h"
#include "parser/parser.h"
#include "plan/plan.h"

namespace tiercel {

struct BindContext {
  const CatalogSnapshot& catalog;
  const FunctionRegistry& functions;
  MemoryPool& memory;
  // One for each of Statement::parameter_names. They are bound as literals, so each execution binds anew.
  std::span<const Value> parameters;
  bool enable_external_access = true;
  NullOrder default_null_order = {};
};

// What CREATE does when its name is taken. The binder applies this to its snapshot, so that a statement fails before it
// does any work; whoever commits must apply it again, to the catalog of that moment.
enum class OnExisting : std::uint8_t { kFail, kReplace, kSkip };

// Whether to go on and create `name`. Throws kAlreadyExists, also for replacing a table by a view or a view by a table.
bool should_create(const CatalogSnapshot& catalog, std::string_view name, bool is_view, OnExisting on_existing);

struct BoundQuery {
  QueryPlan plan;
};

struct BoundCreateTable {
  std::string name;
  Schema schema;
  std::vector<ColumnRules> column_rules;
  OnExisting on_existing = OnExisting::kFail;
  std::optional<QueryPlan> rows;  // CREATE TABLE AS. Its result has the schema's types.
};

struct BoundInsert {
  std::shared_ptr<const CatalogEntry> target;
  // Its result has exactly the table's columns and types, with defaults filled in. NOT NULL is left to the writer.
  QueryPlan rows;
};

struct BoundCreateView {
  CatalogEntry view;
  OnExisting on_existing = OnExisting::kFail;
};

struct BoundDrop {
  std::string name;
  bool is_view = false;
  bool if_exists = false;
};

// Whether there is something to drop. Throws kUnknownTable if it is of the other kind, or missing without IF EXISTS.
bool should_drop(const CatalogSnapshot& catalog, const BoundDrop& drop);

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
