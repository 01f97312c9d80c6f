// The syntax of CREATE, ALTER and DROP.
#pragma once

#include "parser/syntax.h"

namespace tiercel::syntax {

// An expression that the catalog keeps as text. It has no parameter. The tree is null where an optional one is missing.
struct StoredExpression {
  ExpressionPtr tree;
  std::string sql;
};

// One that is written after a column names that column in `columns`.
struct Constraint {
  enum class Kind : std::uint8_t { kCheck, kPrimaryKey, kUnique, kForeignKey };
  enum class OnDelete : std::uint8_t { kRefuse, kCascade, kSetNull };

  Kind kind = Kind::kCheck;
  Name name;
  std::vector<Name> columns;
  StoredExpression check;
  Path parent;
  std::vector<Name> parent_columns;  // None for the parent's primary key.
  OnDelete on_delete = OnDelete::kRefuse;
  SourceSpan span;
};

struct ColumnDefinition {
  Name name;
  Type type;
  bool not_null = false;
  StoredExpression default_value;
};

// One key of SORTED BY.
struct StoredSortKey {
  StoredExpression value;
  bool descending = false;
  bool nulls_first = false;
};

enum class ObjectKind : std::uint8_t { kSchema, kTable, kView, kSequence, kIndex };

struct CreateTarget {
  Path path;
  bool or_replace = false;
  bool if_not_exists = false;
  bool temporary = false;
};

struct CreateSchema {
  CreateTarget target;
};

struct CreateTable {
  CreateTarget target;
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;
  std::vector<StoredSortKey> sorted_by;
};

struct CreateTableAs {
  CreateTarget target;
  std::vector<Name> column_names;
  QueryPtr query;
  bool with_data = true;
  std::vector<StoredSortKey> sorted_by;
};

struct CreateView {
  CreateTarget target;
  std::vector<Name> column_names;
  QueryPtr query;
  std::string query_sql;
};

struct CreateSequence {
  CreateTarget target;
  // Null where the option is missing.
  ExpressionPtr start;
  ExpressionPtr increment;
  ExpressionPtr min;
  ExpressionPtr max;
  bool cycle = false;
};

struct CreateIndex {
  Name name;
  bool unique = false;
  bool if_not_exists = false;
  Path table;
  std::vector<Name> columns;
};

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  Path path;
  bool if_exists = false;
  bool cascade = false;
};

// What ALTER can do. Only Rename applies to more than tables.

struct Rename {
  Name new_name;
};

struct AddColumn {
  ColumnDefinition column;
  std::vector<Constraint> constraints;
  bool if_not_exists = false;
};

struct DropColumn {
  Name column;
  bool if_exists = false;
  bool cascade = false;
};

struct RenameColumn {
  Name column;
  Name new_name;
};

struct SetColumnType {
  Name column;
  std::optional<Type> type;  // None for that of `conversion`.
  ExpressionPtr conversion;  // USING, or else the column itself.
};

struct SetDefault {
  Name column;
  StoredExpression value;  // None for DROP DEFAULT.
};

struct SetNotNull {
  Name column;
  bool not_null = true;
};

struct AddConstraint {
  Constraint constraint;
};

struct DropConstraint {
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct SetSortedBy {
  std::vector<StoredSortKey> keys;  // None for RESET.
};

struct Alter {
  using Action = std::variant<Rename, AddColumn, DropColumn, RenameColumn, SetColumnType, SetDefault, SetNotNull,
                              AddConstraint, DropConstraint, SetSortedBy>;
  ObjectKind kind = ObjectKind::kTable;
  Path path;
  bool if_exists = false;
  Action action;
};

struct Definition {
  std::variant<CreateSchema, CreateTable, CreateTableAs, CreateView, CreateSequence, CreateIndex, Drop, Alter> node;
};

}  // namespace tiercel::syntax
