// A table that is computed once and read several times, with a number that identifies each row in every reading.
#pragma once

#include "binder/plan_builders.h"
#include "binder/scope.h"

namespace tiercel::binding {

class NumberedRows {
 public:
  NumberedRows(PlanPtr plan, std::span<const ScopeColumn> columns, const Environment& environment);

  // A new reading. `columns` stand for those that it was made with, and are changed to mean this reading's.
  PlanPtr scan(std::span<ScopeColumn> columns);
  // The row's number in the latest reading.
  ColumnId number() const { return number_; }
  // Call once, with a plan that holds all readings.
  PlanPtr define_above(PlanPtr plan);

 private:
  PlanPtr definition_;
  std::vector<ScopeColumn> defined_columns_;
  ColumnTable& columns_;
  std::uint32_t share_id_;
  ColumnId defined_number_;
  ColumnId number_{};
};

}  // namespace tiercel::binding
