// The syntax of the statements that change rows: INSERT, UPDATE, DELETE and MERGE. TRUNCATE is a DELETE.
#pragma once

#include "parser/syntax.h"

namespace tiercel::syntax {

// a = x, or (a, b) = (x, y). A value that is no row goes to each of the columns.
struct Assignment {
  std::vector<Name> columns;
  ExpressionPtr value;
};

struct OnConflict {
  enum class Action : std::uint8_t { kNothing, kUpdate, kReplace };
  Action action = Action::kNothing;
  // At most one of these names the key.
  std::vector<Name> columns;
  Name constraint;
  std::vector<Assignment> assignments;
  ExpressionPtr where;
  SourceSpan span;
};

struct Insert {
  std::vector<Name> columns;
  bool by_name = false;
  QueryPtr query;  // Null for DEFAULT VALUES.
  std::optional<OnConflict> on_conflict;
};

struct Update {
  std::vector<Assignment> assignments;
  std::vector<TablePtr> from;
  ExpressionPtr where;
};

struct Delete {
  std::vector<TablePtr> from;  // Its USING.
  ExpressionPtr where;
};

// WHEN ... THEN ...
struct MergeClause {
  enum class Match : std::uint8_t { kBoth, kOnlySource, kOnlyTarget };
  enum class Action : std::uint8_t { kNothing, kInsert, kUpdate, kDelete, kError };
  // Whether an INSERT or UPDATE takes the source's columns, in place of values that it lists.
  enum class Copy : std::uint8_t { kNo, kByPosition, kByName };

  Match match = Match::kBoth;
  ExpressionPtr condition;
  std::string heading;  // Up to THEN, as it was written.
  Action action = Action::kNothing;
  Copy copy = Copy::kNo;
  std::vector<Assignment> assignments;  // Of UPDATE.
  std::vector<Name> columns;            // Of INSERT.
  ExpressionList values;                // Of INSERT. None for DEFAULT VALUES.
  ExpressionPtr message;                // Of ERROR, or null.
  SourceSpan span;
};

struct Merge {
  TablePtr source;
  // One of these.
  ExpressionPtr condition;
  std::vector<Name> using_columns;
  std::vector<MergeClause> clauses;
};

struct Change {
  std::vector<std::unique_ptr<CommonTable>> with;
  Path table;
  Name alias;
  std::variant<Insert, Update, Delete, Merge> action;
  std::vector<SelectItem> returning;
};

}  // namespace tiercel::syntax
