// Every column of one statement. A column is defined by exactly one plan node and never changes its values after that,
// so its facts hold wherever it is used. The nullable output of an outer join is therefore a new column.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "expression/expression.h"
#include "types/facts.h"

namespace tiercel {

using ColumnList = std::vector<ColumnId>;

struct ColumnInfo {
  std::string name;  // For people only.
  Type type;
  ValueFacts facts;  // Unknown until the optimizer derives them.

  ColumnLayout layout() const { return layout_of(type, facts); }
};

class ColumnTable {
 public:
  ColumnId add(std::string name, Type type) {
    columns_.push_back({std::move(name), type, ValueFacts::unknown(type)});
    return static_cast<ColumnId>(columns_.size() - 1);
  }
  // References stay valid as columns are added.
  ColumnInfo& operator[](ColumnId id) { return columns_[static_cast<std::size_t>(id)]; }
  const ColumnInfo& operator[](ColumnId id) const { return columns_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return columns_.size(); }

  ExprPtr reference(ColumnId id) const { return make_column(id, (*this)[id].type); }

 private:
  std::deque<ColumnInfo> columns_;
};

// What follows for an expression from the facts of its columns.
ValueFacts derive_facts(const Expression& expression, const ColumnTable& columns);
// Whether some row that the facts allow could make it raise an error.
bool can_fail(const Expression& expression, const ColumnTable& columns);

}  // namespace tiercel
