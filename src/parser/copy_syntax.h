// The syntax of COPY to and from files.
#pragma once

#include "parser/syntax.h"

namespace tiercel::syntax {

struct CopyOption {
  Name name;              // In lower case.
  ExpressionList values;  // None for a bare option. * is the text '*'.
  bool is_list = false;   // They are in parentheses.
};

struct CopyFile {
  ExpressionPtr path;
  std::vector<CopyOption> options;
};

struct CopyFrom {
  Path table;
  std::vector<Name> columns;
  CopyFile file;
};

struct CopyTo {
  QueryPtr query;  // A table is a SELECT from it.
  CopyFile file;
};

}  // namespace tiercel::syntax
