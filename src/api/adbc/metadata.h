// ADBC's descriptions of the driver and of the catalog, as queries of the catalog's own tables.
#pragma once

#include <optional>
#include <string>

#include "api/adbc/failure.h"

namespace tiercel::adbc {

using OptionalName = std::optional<std::string>;

struct TablePath {
  std::string catalog;
  std::string schema;
  std::string table;

  std::string to_sql() const;
};

// A table or a view, by names in any case. Without a catalog or a schema, it is the one that a query would find.
std::optional<TablePath> find_table(Connection& connection, const OptionalName& catalog, const OptionalName& schema,
                                    const std::string& table);

// LIKE patterns. What is absent lets everything pass.
struct ObjectFilter {
  OptionalName catalog;
  OptionalName schema;
  OptionalName table;
  OptionalName column;
  std::optional<std::vector<std::string>> table_types;
};

// Without codes, all that the driver knows.
ArrowStream get_info(Connection& connection, std::optional<std::span<const std::uint32_t>> codes);
ArrowStream get_objects(Connection& connection, Depth depth, const ObjectFilter& filter);
ArrowStream get_table_types(Connection& connection);
ArrowOwner<ArrowSchema> get_table_schema(Connection& connection, const OptionalName& catalog,
                                         const OptionalName& schema, const std::string& table);

}  // namespace tiercel::adbc
