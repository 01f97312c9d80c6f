// The tables of WITH clauses. One is bound where it is first used, in the environment of its definition.
//
// A table that is named more than once and uses nothing of an outer query or recursion is computed once: its plan goes
// to the root of the statement, below a Share. Any other is bound again at each use.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "binder/environment.h"

namespace tiercel::binding {

// What the name of a recursive table means within its step.
struct WorkingRows {
  std::uint32_t recursion_id;
  std::vector<std::string> names;
  std::vector<Type> types;
  std::size_t use_count = 0;
};

struct CommonTableBinding {
  const syntax::CommonTable* table;
  Environment environment;  // Of its definition. Its `common_tables` is the next in the chain.
  std::optional<std::uint32_t> share_id;
  ColumnList shared_columns;
  std::vector<std::string> shared_names;
  std::optional<WorkingRows> working;
};

// Makes the tables of one WITH visible for as long as it lives.
class CommonTableScope {
 public:
  CommonTableScope(std::span<const std::unique_ptr<syntax::CommonTable>> tables, const Environment& outside);

  const Environment& environment() const { return inside_; }

 private:
  std::vector<CommonTableBinding> bindings_;
  Environment inside_;
};

// None if no such table is in scope.
std::optional<Relation> bind_common_table(std::string_view name, const Environment& environment);
std::vector<std::string> common_table_names(const Environment& environment);

// Grows whenever a column of an outer query, or the working table of a recursion around, is used. A plan whose binding
// leaves it unchanged can be moved to the root of the statement.
std::size_t count_outer_uses(const Environment& environment);

// Gives a query the column names of the table that it defines.
void name_columns_as(const syntax::CommonTable& table, Relation& relation);

// recursive_tables.cpp
// None unless the table is a UNION under WITH RECURSIVE.
std::optional<Relation> bind_recursive_table(const CommonTableBinding& binding);
Relation scan_working_rows(CommonTableBinding& binding);

}  // namespace tiercel::binding
