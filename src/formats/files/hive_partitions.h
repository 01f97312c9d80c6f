// Columns whose values are in the names of folders, as in year=2024/city=S%C3%A3o%20Paulo/data_0.parquet.
#pragma once

#include <span>

#include "common/memory_pool.h"
#include "types/value.h"

namespace tiercel {

struct HiveOptions {
  std::optional<bool> enabled;  // Unless it is said, partitions count if all paths have the same keys.
  bool infers_types = true;
  Schema types;
};

struct PathColumn {
  Field field;
  std::vector<Value> values;  // One for each path.
};

// In the order of their names. A column is BIGINT, DATE or TIMESTAMP only if that type spells all values as they are.
std::vector<PathColumn> find_hive_columns(std::span<const std::string> paths, const HiveOptions& options,
                                          MemoryPool& memory);

// key=value, in which nothing but letters, digits and -_.~ is left unescaped.
std::string hive_folder_name(const std::string& key, const Value& value, MemoryPool& memory);

}  // namespace tiercel
