#include "execution/write/row_checker.h"

#include <algorithm>
#include <set>

namespace tiercel {

void check_not_null(const CatalogEntry& table, std::size_t column, const Vector& values, std::size_t row_count) {
  const ColumnDefinition& definition = table.table.columns[column];
  if (!definition.not_null || values.validity == nullptr) return;
  if (values.is_constant() ? values.is_valid(0) : count_set_bits(values.validity, row_count) == row_count) return;
  throw Error(ErrorCode::kConstraint, "NOT NULL constraint failed: {}.{}", table.name, definition.name);
}

RowChecker::RowChecker(const RowRules& rules, MemoryPool& memory, const Optimizations& optimizations)
    : table_(*rules.table) {
  ColumnList input;
  for (std::size_t column = 0; column < rules.columns.size(); ++column) input.push_back(static_cast<ColumnId>(column));
  for (std::size_t i = 0; i < rules.violations.size(); ++i) {
    std::set<std::size_t> used;
    for_each_column(*rules.violations[i], [&](ColumnId column) { used.insert(static_cast<std::size_t>(column)); });
    checks_.push_back({&table_.table.checks[i],
                       {used.begin(), used.end()},
                       Predicate(rules.violations[i], input, {rules.columns, memory, optimizations})});
  }
}

bool RowChecker::keep_checks_of(std::span<const std::size_t> columns) {
  std::vector<Check> kept;
  for (Check& check : checks_) {
    if (std::ranges::find_first_of(check.columns, columns) != check.columns.end()) kept.push_back(std::move(check));
  }
  checks_ = std::move(kept);
  return !checks_.empty();
}

void RowChecker::check(const Batch& rows, Arena& arena) {
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    check_not_null(table_, column, rows.columns[column], rows.row_count);
  }
  run_checks(rows, arena);
}

void RowChecker::check_stored(const Table& table, std::span<const RowId> rows, Arena& arena) {
  Batch batch{std::vector<Vector>(table_.table.columns.size()), rows.size()};
  std::vector<bool> fetched(batch.columns.size());
  for (const Check& check : checks_) {
    for (const std::size_t column : check.columns) {
      if (!fetched[column]) batch.columns[column] = table.fetch(column, rows, arena);
      fetched[column] = true;
    }
  }
  run_checks(batch, arena);
}

void RowChecker::run_checks(const Batch& rows, Arena& arena) {
  for (Check& check : checks_) {
    auto* mask = arena.allocate<std::uint64_t>(mask_words(rows.row_count));
    fill_mask(mask, rows.row_count);
    check.violated.narrow(rows, mask, arena);
    for_each_set_bit(mask, rows.row_count, [&](std::size_t row) { throw_violation(check, rows, row); });
  }
}

void RowChecker::throw_violation(const Check& check, const Batch& rows, std::size_t row) const {
  std::string values;
  for (const std::size_t position : check.columns) {
    const ColumnDefinition& column = table_.table.columns[position];
    values += fmt::format("{}{}: {}", values.empty() ? "" : ", ", column.name,
                          value_at(rows.columns[position], column.type, row).to_string());
  }
  const std::string& name = check.definition->name;
  throw Error(ErrorCode::kConstraint, "{} violates CHECK constraint{} of table \"{}\": {}",
              values.empty() ? "a row" : fmt::format("row \"{}\"", values),
              name.empty() ? "" : fmt::format(" \"{}\"", name), table_.name, check.definition->sql);
}

}  // namespace tiercel
