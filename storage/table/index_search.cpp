#include "storage/table/index_search.h"

#include <algorithm>

#include "storage/table/key_lookup.h"

namespace tiercel {
namespace {

// A row that is found through an index costs about as much as scanning this many.
constexpr std::uint64_t kScannedRowsPerHit = 2048;
constexpr std::uint64_t kAlwaysAllowedHits = 64;

// Every combination of the values that the index's columns may have, unless those are too many.
std::optional<Batch> combine_keys(const IndexShape& index, std::span<const ColumnKeys> keys, Arena& arena) {
  std::vector<const ColumnKeys*> parts;
  Batch combined = {.row_count = 1};
  for (const std::size_t column : index.columns) {
    const ColumnKeys* fewest = nullptr;
    for (const ColumnKeys& some : keys) {
      if (some.column == column && (fewest == nullptr || some.count < fewest->count)) fewest = &some;
    }
    if (fewest == nullptr || combined.row_count * fewest->count > kBatchRows) return std::nullopt;
    combined.row_count *= fewest->count;
    parts.push_back(fewest);
  }
  std::size_t repeats = 1;
  for (const ColumnKeys* part : parts) {
    auto* choices = arena.allocate<RowIndex>(combined.row_count);
    for (std::size_t row = 0; row < combined.row_count; ++row)
      choices[row] = static_cast<RowIndex>(row / repeats % part->count);
    combined.columns.push_back(gather(part->values, choices, combined.row_count, arena));
    repeats *= part->count;
  }
  return combined;
}

}  // namespace

std::optional<IndexHits> search_best_index(const TableState& table, std::span<const ColumnKeys> keys, Arena& arena) {
  const std::vector<IndexShape>& indexes = table.shape().indexes;
  std::uint64_t limit = kAlwaysAllowedHits + table.row_count() / kScannedRowsPerHit;
  std::size_t best = indexes.size();
  Batch best_keys;
  for (std::size_t index = 0; index < indexes.size(); ++index) {
    std::optional<Batch> combined = combine_keys(indexes[index], keys, arena);
    if (!combined) continue;
    const std::uint64_t hint_count = count_hints(table, index, *combined, arena);
    if (hint_count >= limit) continue;
    limit = hint_count;
    best = index;
    best_keys = std::move(*combined);
  }
  if (best == indexes.size()) return std::nullopt;
  IndexHits hits = {&indexes[best]};
  look_up_keys(table, best, best_keys, [&](std::size_t, RowId row) { hits.rows.push_back(row); }, arena);
  std::ranges::sort(hits.rows);
  hits.rows.erase(std::ranges::unique(hits.rows).begin(), hits.rows.end());
  return hits;
}

}  // namespace tiercel
