#include "storage/table/table_statistics.h"

#include <algorithm>

#include "storage/table/uniqueness.h"

namespace tiercel {
namespace {

// Keys in no order are proven unique by reading them all, which is done for tables of up to this many rows.
constexpr std::uint64_t kMaxProofRows = std::uint64_t{1} << 23;
// Fewer in a file, where the first small query after opening would wait for the whole column.
constexpr std::uint64_t kMaxProofRowsInFile = std::uint64_t{1} << 17;
// Fewer for text, which is slower to hash.
constexpr std::uint64_t kMaxTextProofRows = std::uint64_t{1} << 20;

// The last row groups, if together they are smaller than a tail, are joined too often for a summary of them to last.
std::size_t count_lasting_groups(const TableBody& body) {
  constexpr std::size_t kMaxFleetingGroups = 16;
  std::size_t count = body.groups.size();
  for (std::size_t rows = 0; count != 0 && body.groups.size() - count < kMaxFleetingGroups; --count) {
    rows += body.groups[count - 1]->row_count;
    if (rows >= Tail::kMaxRows) break;
  }
  return count;
}

bool is_declared_unique(const TableShape& shape, std::size_t column) {
  return std::ranges::any_of(shape.indexes, [&](const IndexShape& index) {
    return index.unique && index.columns.size() == 1 && index.columns[0] == column;
  });
}

// A large table is read again only once it has grown by a share of its size, so that small appends stay cheap.
bool is_worth_proving(const Type& type, const ColumnStatistics& statistics, std::uint64_t row_count,
                      std::uint64_t rows_at_last_proof) {
  const bool has_key_type = type.is_integer() || (type.is_string() && row_count <= kMaxTextProofRows);
  const bool may_be_key = has_key_type && !statistics.facts.nullable && !statistics.ascending &&
                          statistics.distinct_count >= 0.9 * static_cast<double>(row_count);
  const bool has_grown = row_count > rows_at_last_proof + rows_at_last_proof / 8;
  return may_be_key && (has_grown || row_count <= Tail::kMaxRows);
}

bool has_patches(const TableBody& body, std::size_t column) {
  for (std::size_t index = 0; index < body.groups.size(); ++index) {
    if (body.groups[index]->columns[column].patch) return true;
  }
  return false;
}

}  // namespace

std::vector<StoredSegmentPtr> list_segments(const TableBody& body, std::size_t column, const StoredSegmentPtr& tail) {
  std::vector<StoredSegmentPtr> segments;
  segments.reserve(body.groups.size() + 1);
  for (std::size_t i = 0; i < body.groups.size(); ++i) segments.push_back(body.groups[i]->columns[column].segment);
  if (tail) segments.push_back(tail);
  return segments;
}

ColumnStatistics column_statistics(const TableState& table, std::size_t column, const StoredSegmentPtr& tail) {
  const TableBody& body = *table.body;
  const Type& type = table.shape().schema[column].type;
  const std::size_t lasting_count = count_lasting_groups(body);
  SummaryCache::Entry entry = body.summaries.catch_up(body, column, lasting_count);
  ColumnSummary summary = entry.latest->summary;
  summarize_groups(body, column, lasting_count, body.groups.size(), ColumnSummary::Pace::kFrequent, summary);
  if (tail) summary.extend({&tail, 1}, ColumnSummary::Pace::kFrequent, table.memory());

  ColumnStatistics statistics = summary.statistics(type);
  const bool is_all_lasting = lasting_count == body.groups.size() && !tail;
  statistics.unique |= (is_all_lasting && entry.latest->proven_unique) ||
                       (!statistics.facts.nullable && is_declared_unique(table.shape(), column));
  const std::uint64_t max_proof_rows = body.context.is_remote         ? 0
                                       : body.context.file != nullptr ? kMaxProofRowsInFile
                                                                      : kMaxProofRows;
  if (!statistics.unique && table.row_count() <= max_proof_rows &&
      is_worth_proving(type, statistics, table.row_count(), entry.rows_at_last_proof)) {
    statistics.unique = !has_patches(body, column) && prove_unique(list_segments(body, column, tail),
                                                                   layout_of(type, statistics.facts), table.memory());
    entry.rows_at_last_proof = table.row_count();
    if (statistics.unique) {
      const auto proven = std::make_shared<SummaryCache::Coverage>(*entry.latest);
      proven->proven_unique = true;
      entry.latest = proven;
    }
    body.summaries.keep(column, std::move(entry));
  }
  const auto row_count = static_cast<double>(table.row_count());
  statistics.distinct_count =
      statistics.unique ? row_count : std::min(statistics.distinct_count.value_or(0), row_count);
  return statistics;
}

ColumnStatistics row_id_statistics(const TableState& table) {
  const RowGroupList& groups = table.body->groups;
  const RowId first = groups.size() != 0 ? groups[0]->first_id : table.body->end_row;
  return {.facts = {.range = {first, std::max(first, table.next_row_id() - 1)}, .nullable = false},
          .unique = true,
          .ascending = true,
          .distinct_count = static_cast<double>(table.row_count())};
}

}  // namespace tiercel
