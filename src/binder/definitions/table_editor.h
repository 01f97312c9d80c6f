// Adds columns and constraints to the definition of a table, new or not, and checks that they fit. It reads no row.
#pragma once

#include "binder/environment.h"
#include "parser/definition_syntax.h"

namespace tiercel::binding {

class TableEditor {
 public:
  // A new table has kNoEntry as its id.
  TableEditor(CatalogEntry entry, Transaction& transaction, StatementState& statement)
      : entry_(std::move(entry)), transaction_(transaction), statement_(statement) {}

  CatalogEntry& entry() { return entry_; }
  TableDefinition& table() { return entry_.table; }
  // Throws if there is no such column.
  std::size_t position_of(const syntax::Name& column) const;
  void require_free_column_name(const syntax::Name& name) const;

  void add_columns(std::span<const syntax::ColumnDefinition> columns);
  // One without a tree removes the default.
  void set_default(std::size_t position, const syntax::StoredExpression& value);
  void add_constraints(std::span<const syntax::Constraint> constraints);
  // No keys leave the table without an order.
  void set_order(std::span<const syntax::StoredSortKey> keys);
  void add_index(const syntax::CreateIndex& index);

  // The entry, with its dependencies.
  CatalogEntry finish();

 private:
  void add_check(const syntax::Constraint& constraint);
  void add_unique_key(const syntax::Constraint& constraint);
  void add_foreign_key(const syntax::Constraint& constraint);
  const CatalogEntry& find_parent(const syntax::Path& path) const;
  std::string choose_name(const syntax::Name& given, std::span<const std::size_t> columns, std::string_view end) const;

  CatalogEntry entry_;
  Transaction& transaction_;
  StatementState& statement_;
};

}  // namespace tiercel::binding
