// The tables of WITH clauses. One is bound where it is first used, in the environment of its definition.
//
// A table that is named more than once and uses no column of an outer query is computed once: its plan goes to the
// root of the statement, below a Share. Any other is bound again at each use.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "binder/environment.h"

namespace tiercel::binding {

struct CommonTableBinding {
  const syntax::CommonTable* table;
  Environment environment;  // Of its definition. Its `common_tables` is the next in the chain.
  std::optional<std::uint32_t> share_id;
  ColumnList shared_columns;
  std::vector<std::string> shared_names;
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

}  // namespace tiercel::binding
