#include "remote/postgres/relation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "parser/parser.h"
#include "types/text.h"

namespace tiercel::postgres {
namespace {

constexpr double kRangeBytes = 4 << 20;
// What a byte of a value that is stored out of line, and often compressed, is taken to grow to.
constexpr double kToastGrowth = 4;
constexpr int kFirstVersionWithPageRanges = 14;

// The right to read some columns does not cover ctid.
constexpr std::string_view kSizesQuery = R"(
WITH RECURSIVE tree(id) AS (
  SELECT {0}::regclass::oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)
SELECT bool_and(relkind = 'p' OR relkind IN ('r', 'm') AND amname = 'heap') AND has_table_privilege({0}, 'SELECT'),
       max(pg_relation_size(id)) / current_setting('block_size')::bigint,
       sum(pg_relation_size(id)), coalesce(sum(pg_relation_size(reltoastrelid)), 0)
FROM tree JOIN pg_catalog.pg_class c ON c.oid = id LEFT JOIN pg_catalog.pg_am m ON m.oid = relam)";

double number_in(std::string_view text) {
  double number = 0;
  return parse_double(text, number) && number >= 0 ? std::min(number, 1e18) : 0;
}

// The first line of a plan ends like "(cost=0.00..35.50 rows=2550 width=4)".
double estimate_rows(const std::string& from, Connection& connection) {
  const std::string line = connection.run("EXPLAIN SELECT FROM " + from).at(0).at(0);
  const std::string rest = line.substr(line.rfind("rows=") + 5);
  return number_in(rest.substr(0, rest.find(' ')));
}

PageRanges plan_ranges(const std::string& table, Connection& connection) {
  if (connection.major_version() < kFirstVersionWithPageRanges) return {};
  const std::vector<std::string> sizes = connection.run(fmt::format(kSizesQuery, quote_literal(table))).at(0);
  if (sizes.at(0) != "t") return {};
  const double pages = std::max(1.0, number_in(sizes.at(1)));
  const double bytes = number_in(sizes.at(2)) + kToastGrowth * number_in(sizes.at(3));
  const double pages_each = std::ceil(pages * kRangeBytes / std::max(bytes, kRangeBytes));
  return {static_cast<std::uint64_t>(std::ceil(pages / pages_each)), static_cast<std::uint64_t>(pages_each)};
}

// `source` can follow FROM, and has the columns of `query`.
void describe(const std::string& source, const std::string& query, Relation& relation) {
  relation.snapshot->with_connection([&](Connection& connection) {
    std::vector<std::string> aliases;
    for (const ResultColumn& described : connection.describe(query)) {
      aliases.push_back(fmt::format("c{}", aliases.size() + 1));
      relation.columns.push_back(map_column(described, aliases.back()));
    }
    if (aliases.empty()) throw Error(ErrorCode::kInvalidQuery, "what is to be read from PostgreSQL has no columns");
    relation.from = fmt::format("{} AS source({})", source, fmt::join(aliases, ", "));
    relation.stores_utf8 = connection.stores_utf8();
    relation.estimated_row_count = estimate_rows(relation.from, connection);
  });
}

}  // namespace

Relation Relation::of_table(std::shared_ptr<Snapshot> snapshot, const std::string& schema, const std::string& table) {
  const std::string name = quote_name(schema) + "." + quote_name(table);
  Relation relation{std::move(snapshot)};
  describe(name, "SELECT * FROM " + name, relation);
  relation.snapshot->with_connection([&](Connection& connection) { relation.ranges = plan_ranges(name, connection); });
  if (relation.ranges.count > 1) relation.snapshot->share(name);
  return relation;
}

// The server parses the query alone first, so it cannot reach out of the parentheses that are then put around it.
Relation Relation::of_query(std::shared_ptr<Snapshot> snapshot, const std::string& sql) {
  const ScriptPieces pieces = split_script(sql);
  const std::string query(pieces.complete.size() == 1 && pieces.rest.empty() ? pieces.complete[0] : sql);
  Relation relation{std::move(snapshot)};
  describe("(" + query + "\n)", query, relation);
  return relation;
}

}  // namespace tiercel::postgres
