#include "execution/scan/morsel_pruning.h"

#include <algorithm>
#include <numeric>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A table of fewer rows is filtered before keys could be sorted.
constexpr double kMinRowsForKeys = 4 * kBatchRows;
// Sorting so many keys for each morsel costs far less than reading it. More would leave few of its blocks out.
constexpr std::size_t kKeysPerMorsel = 64;
// A bitmap this dense is judged by its own bits.
constexpr double kMaxBitsPerRow = 4;

bool prunes_by_itself(const JoinFilter& filter, double row_count) {
  if (!filter.keys) return false;
  if (const auto* range = std::get_if<IntegerRange>(&*filter.keys)) return range->span() < filter.key_count;
  const auto* bitmap = std::get_if<KeyBitmap>(&*filter.keys);
  return bitmap != nullptr && static_cast<double>(bitmap->range.span()) <= row_count * kMaxBitsPerRow;
}

// Whether two of the morsels share no value.
bool lie_apart(MorselReader& reader, std::span<const std::size_t> morsels, std::size_t column, Lane lane) {
  std::optional<ZoneBounds> lowest;
  std::optional<ZoneBounds> highest;
  for (const std::size_t morsel : morsels) {
    const ZoneBounds zone = reader.bounds(morsel, column);
    if (!zone.is_bounded || !zone.may_have_value) continue;
    if (!lowest || compare_ends(lane, zone, ZoneEnd::kGreatest, *lowest, ZoneEnd::kGreatest) < 0) lowest = zone;
    if (!highest || compare_ends(lane, zone, ZoneEnd::kLeast, *highest, ZoneEnd::kLeast) > 0) highest = zone;
    if (compare_ends(lane, *lowest, ZoneEnd::kGreatest, *highest, ZoneEnd::kLeast) < 0) return true;
  }
  return false;
}

}  // namespace

PrunedMorsels PrunedMorsels::all(std::size_t morsel_count) {
  PrunedMorsels result = {std::vector<std::size_t>(morsel_count), std::vector<std::uint8_t>(morsel_count, 1)};
  std::iota(result.morsels.begin(), result.morsels.end(), 0);
  return result;
}

void PrunedMorsels::keep_if(FunctionRef<bool(std::size_t)> is_kept) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < morsels.size(); ++i) {
    if (!is_kept(i)) continue;
    morsels[count] = morsels[i];
    passes_whole[count++] = passes_whole[i];
  }
  morsels.resize(count);
  passes_whole.resize(count);
}

std::optional<ExpressionBounds> make_condition_bounds(const ScanCondition& condition, const QueryContext& context) {
  if (condition.keys) return ExpressionBounds(condition.keys, condition.columns[0], context.evaluation());
  if (!condition.expression || !context.optimizations.enabled("expression_bounds")) return std::nullopt;
  return ExpressionBounds(condition.expression, condition.columns, context.evaluation());
}

void prune_morsels(std::span<const ScanCondition> conditions, MorselReader& reader, const QueryContext& context,
                   PrunedMorsels& pruned) {
  const auto passes_some = [&](std::size_t i, ZoneVerdict verdict) {
    if (verdict != ZoneVerdict::kEveryRow) pruned.passes_whole[i] = 0;
    return verdict != ZoneVerdict::kNoRow;
  };
  // Filters come first, since they are the cheapest to judge.
  for (const ScanCondition& condition : conditions) {
    if (!condition.filter) continue;
    pruned.keep_if([&](std::size_t i) {
      return passes_some(i, reader.judge(pruned.morsels[i], condition.columns[0].source_index, *condition.filter));
    });
  }
  // A morsel in which a condition may fail is kept, whatever the later ones say.
  enum class Fate : std::uint8_t { kOpen, kDropped, kKept };
  std::vector<Fate> fates(pruned.morsels.size());
  for (const ScanCondition& condition : conditions) {
    if (condition.filter || pruned.morsels.empty()) continue;
    std::optional<ExpressionBounds> bounds = make_condition_bounds(condition, context);
    if (!bounds) {
      std::ranges::fill(pruned.passes_whole, 0);
      if (condition.pinned) return;
      continue;
    }
    bounds->for_each_morsel(reader, pruned.morsels, [&](std::size_t i, const ZoneOutcome& outcome) {
      if (!passes_some(i, outcome.verdict()) && fates[i] == Fate::kOpen) fates[i] = Fate::kDropped;
      if (outcome.may_fail) fates[i] = Fate::kKept;
    });
    pruned.keep_if([&](std::size_t i) { return fates[i] != Fate::kDropped; });
    std::erase(fates, Fate::kDropped);
  }
}

std::vector<ScanCondition> list_join_keys(const Scan& scan, const JoinFilters& join_filters, MorselReader& reader,
                                          std::span<const std::size_t> morsels, const QueryContext& context,
                                          Arena& arena) {
  std::vector<ScanCondition> conditions;
  const double row_count = scan.source->estimated_row_count();
  if (scan.join_filters.empty() || row_count < kMinRowsForKeys || !context.optimizations.enabled("join_key_lists")) {
    return conditions;
  }
  for (const auto& [id, column_id] : scan.join_filters) {
    const auto found = join_filters.find(id);
    const ColumnInfo& info = context.columns[column_id];
    const Lane lane = info.type.full_lane();
    if (found == join_filters.end() || lane == Lane::kInterval || prunes_by_itself(found->second, row_count)) continue;
    const JoinFilter& filter = found->second;
    const ScanColumn column = *std::ranges::find(scan.columns, column_id, &ScanColumn::column);
    const bool is_short = filter.row_count <= kKeysPerMorsel * morsels.size();
    const bool has_range = filter.keys && is_integer_lane(lane);
    if (filter.row_count == 0 || (!is_short && has_range) || (filter.keys && info.facts.dictionary)) continue;
    if (!(is_short && morsels.size() == 1) && !lie_apart(reader, morsels, column.source_index, lane)) continue;
    const Vector keys = flatten(filter.values, filter.row_count, arena);
    conditions.push_back({.keys = std::make_shared<KeyList>(is_short ? KeyList(keys, filter.row_count)
                                                                     : KeyList::span_of(keys, filter.row_count)),
                          .columns = {column},
                          .from_join = true});
  }
  return conditions;
}

}  // namespace tiercel
