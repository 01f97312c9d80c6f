// The columns that a FROM clause makes visible, in the order in which * lists them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "catalog/session.h"
#include "expression/column_table.h"
#include "parser/syntax.h"

namespace tiercel::binding {

struct ScopeColumn {
  std::string table;
  std::string name;
  ColumnId qualified;    // What table.name means.
  ColumnId unqualified;  // What the name alone means. USING can make it the column of the other side, or of both.
  bool merged = false;   // USING merged it into a column to its left, so only table.name reaches it.
  bool hidden = false;   // It has no position, * leaves it out, and any other column of its name comes first.
  std::shared_ptr<const SchemaName> schema;  // Of a stored table or view that has no alias.

  // Whether [[database.]schema.]table, or database.table, names its table.
  bool belongs_to(std::span<const syntax::Name> table_path) const;
};

class Scope {
 public:
  Scope() = default;
  Scope(const std::string& table, const ColumnList& columns, std::vector<std::string> names);

  std::size_t size() const { return columns_.size(); }
  // A caller may change anything but the names.
  std::span<ScopeColumn> columns() { return columns_; }
  std::span<const ScopeColumn> columns() const { return columns_; }

  // A second name for a column, which counts only where no column has it as its first.
  void add_synonym(std::size_t position, std::string name);
  void add_hidden(std::string table, std::string name, ColumnId column);
  void set_schema(SchemaName schema);
  void append(Scope other);
  void truncate(std::size_t size);

  // The position of the column. An empty `table` stands for any. Throws if there are several.
  std::optional<std::size_t> find(std::string_view table, const syntax::Name& name) const;
  std::optional<std::size_t> find(const syntax::Path& path) const;
  // The position of the column that #number means.
  std::optional<std::size_t> find_numbered(std::size_t number) const;
  bool has_table(std::span<const syntax::Name> table_path) const;

  // For suggestions. An empty `table` stands for any.
  std::vector<std::string> column_names(std::string_view table = {}) const;
  std::vector<std::string> table_names() const;

 private:
  struct Synonym {
    std::size_t position;
    std::string name;
  };

  std::optional<std::size_t> find_in(std::span<const syntax::Name> table_path, const syntax::Name& name) const;

  std::vector<ScopeColumn> columns_;
  std::vector<Synonym> synonyms_;
  // Positions by lower-case name, of a prefix of the columns. Only a wide scope builds it.
  mutable std::unordered_multimap<std::string, std::size_t> index_;
};

}  // namespace tiercel::binding
