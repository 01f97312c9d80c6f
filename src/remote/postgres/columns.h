// How a column of PostgreSQL's is asked for, and what it becomes.
#pragma once

#include "remote/postgres/connection.h"
#include "types/type.h"

namespace tiercel::postgres {

struct Column {
  Field field;
  std::string sql;          // What is selected. For a VARCHAR it has a text type.
  bool is_numeric = false;  // It arrives as PostgreSQL's numeric.
};

// `reference` is how a query names it.
Column map_column(const ResultColumn& described, const std::string& reference);

}  // namespace tiercel::postgres
