#include "shell/zones.h"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "shell/display_text.h"

namespace tiercel::shell {
namespace {

constexpr std::int64_t kBarCells = 40;
constexpr std::size_t kMaxBoundCells = 24;

// The axis counts the bounds that lie below a value, so it suits any type and any skew.
constexpr std::string_view kZonesQuery = R"(
  WITH zones AS (FROM storage_info($1) WHERE column_id = $2),
       places AS (SELECT bound, dense_rank() OVER (ORDER BY TRY_CAST(bound AS {})) - 1 AS place
                  FROM (SELECT min AS bound FROM zones UNION SELECT max FROM zones) WHERE bound IS NOT NULL)
  SELECT row_group_id, count - deleted_count, min, max, low.place, high.place, (SELECT max(place) + 1 FROM places)
  FROM zones LEFT JOIN places low ON low.bound = min LEFT JOIN places high ON high.bound = max ORDER BY 1)";

// Takes the first word, in which quotes may hold spaces.
std::string_view take_name(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::size_t end = 0;
  for (bool is_quoted = false; end < text.size() && (is_quoted || (text[end] != ' ' && text[end] != '\t')); ++end) {
    is_quoted ^= text[end] == '"';
  }
  return std::exchange(text, text.substr(end)).substr(0, end);
}

std::string shown(std::string_view bound) { return truncated(printable(bound), kMaxBoundCells); }

std::string bar(std::int64_t low, std::int64_t high, std::int64_t place_count) {
  const std::int64_t first = low * kBarCells / place_count;
  const std::int64_t last = std::max(first, (high + 1) * kBarCells / place_count - 1);
  std::string cells;
  for (std::int64_t cell = 0; cell < kBarCells; ++cell) cells += first <= cell && cell <= last ? "█" : "·";
  return cells;
}

}  // namespace

void print_zones(Connection& connection, std::string_view arguments, Output& output) {
  const std::string_view table = take_name(arguments);
  const std::string_view column = take_name(arguments);
  if (column.empty() || !arguments.empty()) {
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, ".zones takes a table and a column");
  }
  Result columns = connection
                       .prepare(R"(SELECT cid, type FROM pragma_table_info($1)
                                   WHERE lower($2) IN (lower(name), '"' || lower(replace(name, '"', '""')) || '"'))")
                       .query(table, column);
  for (const Row found : columns) {
    Result zones = connection.prepare(fmt::format(kZonesQuery, found.get<std::string>(1)))
                       .query(table, found.get<std::int64_t>(0));
    for (const Row zone : zones) {
      std::string range = "no bounds";
      if (const auto low = zone.get<std::optional<std::int64_t>>(4)) {
        range = fmt::format("{}  {} … {}", bar(*low, zone.get<std::int64_t>(5), zone.get<std::int64_t>(6)),
                            shown(zone.get<std::string>(2)), shown(zone.get<std::string>(3)));
      }
      output.write(fmt::format("{:>5} {:>9} rows  {}\n", zone.get<std::int64_t>(0), zone.get<std::int64_t>(1), range));
    }
    return;
  }
  throw Error(TIERCEL_ERROR_UNKNOWN_COLUMN, fmt::format("table {} has no column {}", table, column));
}

}  // namespace tiercel::shell
