// Enforces a table's NOT NULL and CHECK constraints. A row that breaks one throws kConstraint, which names the
// constraint and the values. One thread uses a checker at a time. Keys are checked by catalog/key_checks.h.
#pragma once

#include "expression/evaluator.h"
#include "plan/row_rules.h"

namespace tiercel {

// `values` are for the table's column at `column`.
void check_not_null(const CatalogEntry& table, std::size_t column, const Vector& values, std::size_t row_count);

class RowChecker {
 public:
  // The arguments outlive the checker.
  RowChecker(const RowRules& rules, MemoryPool& memory, const Optimizations& optimizations);

  // Drops the CHECKs that use none of these columns, and says whether any are left.
  bool keep_checks_of(std::span<const std::size_t> columns);

  // `rows` has all of the table's columns.
  void check(const Batch& rows, Arena& arena);
  // Only the CHECKs, on up to kBatchRows rows that the table has.
  void check_stored(const Table& table, std::span<const RowId> rows, Arena& arena);

 private:
  struct Check {
    const CheckDefinition* definition;
    std::vector<std::size_t> columns;  // Ascending.
    Predicate violated;
  };

  void run_checks(const Batch& rows, Arena& arena);
  [[noreturn]] void throw_violation(const Check& check, const Batch& rows, std::size_t row) const;

  const CatalogEntry& table_;
  std::vector<Check> checks_;
};

}  // namespace tiercel
