// Tables whose few rows are computed while a statement is bound: DESCRIBE, SHOW, information_schema and the like.
// They show the catalog as the statement's transaction sees it. To add one, write a function that lists its rows and
// name it in the list at the end of its file.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <span>

#include "binder/environment.h"

namespace tiercel::binding {

// One value of a row. It takes the type of its column.
struct Cell {
  Cell(std::nullopt_t) {}
  Cell(const char* text) : value(Value::varchar(text)) {}
  Cell(std::string_view text) : value(Value::varchar(std::string(text))) {}
  Cell(std::string text) : value(Value::varchar(std::move(text))) {}
  Cell(std::integral auto number) : value(Value::bigint(static_cast<std::int64_t>(number))) {}
  Cell(double number) : value(Value::floating(TypeId::kDouble, number)) {}
  template <typename T>
  Cell(const std::optional<T>& optional) : Cell(optional ? Cell(*optional) : Cell(std::nullopt)) {}

  Value value;
};

class Listing {
 public:
  // `columns` is like "name, size BIGINT": the types are VARCHAR by default, or else BOOLEAN, INTEGER, BIGINT or
  // DOUBLE.
  Listing(std::string_view columns, StatementState& statement);

  const BindContext& context() const { return statement_.context; }
  void add(std::initializer_list<Cell> row);
  Relation finish();
  // The table or view that the argument names. Throws if there is none.
  Located named_table() const;

  std::optional<std::string> argument;

 private:
  StatementState& statement_;
  Relation relation_;
  Values values_;
};

struct ComputedTable {
  enum class Argument : std::uint8_t { kNone, kOptional, kRequired };

  std::string_view name;
  std::string_view columns;
  void (*list)(Listing& listing);
  Argument argument = Argument::kNone;
};

// One for each file.
std::span<const ComputedTable> duckdb_catalog_tables();
std::span<const ComputedTable> information_schema_tables();
std::span<const ComputedTable> pragma_tables();
std::span<const ComputedTable> storage_tables();

// By its name in any case, which has a dot for those in information_schema. Null if there is none.
const ComputedTable* find_computed_table(std::string_view name);
Relation bind_computed_table(const ComputedTable& table, std::span<const Value> arguments, StatementState& statement);

Relation bind_description(const syntax::Query& query, const Environment& environment);

}  // namespace tiercel::binding
