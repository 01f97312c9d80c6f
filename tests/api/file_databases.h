// Databases on a file system of the test's choice, which the public interface does not offer.
#pragma once

#include "api/connection.h"
#include "api/row_reader.h"

namespace tiercel::test {

using Numbers = std::vector<std::int64_t>;

inline std::shared_ptr<Database> open_database(FileSystem& file_system, const std::string& path) {
  Settings settings;  // With one thread, so that a fork has all of them.
  settings.memory_limit_bytes = std::size_t{1} << 30;
  settings.busy_timeout = std::chrono::minutes(1);
  settings.checkpoint_threshold_bytes = 2'000;
  return std::make_shared<Database>(StoreOptions{.path = path, .row_group_rows = 2048, .file_system = &file_system},
                                    settings);
}

inline void run(Connection& connection, std::string_view sql) { connection.run_script(sql).drain(); }

// Row after row.
inline Numbers numbers(Connection& connection, std::string_view sql) {
  Numbers values;
  for (RowReader reader(connection.run_script(sql)); reader.next_row();) {
    for (std::size_t column = 0; column < reader.result().schema().size(); ++column) {
      values.push_back(static_cast<std::int64_t>(reader.cell(column).integral()));
    }
  }
  return values;
}

}  // namespace tiercel::test
