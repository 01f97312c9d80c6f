// What the opaque handles of the C interface hold.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/connection.h"
#include "api/prepared_statement.h"
#include "api/row_reader.h"

struct tiercel_database {
  std::shared_ptr<tiercel::Database> database;
};

struct tiercel_connection {
  std::shared_ptr<tiercel::Connection> connection;
};

struct tiercel_statement {
  tiercel::PreparedStatement prepared;
};

struct tiercel_result {
  tiercel::RowReader rows;
  std::string sql;  // For the messages of errors in mid-stream.
};

namespace tiercel {

// Makes *out a handle to the result, or drains the result if `out` is null.
void export_rows(Result result, std::string_view sql, tiercel_result** out);

}  // namespace tiercel
