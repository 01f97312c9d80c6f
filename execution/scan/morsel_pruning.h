// Which of a source's morsels a scan must read, judged by their bounds alone.
#pragma once

#include "execution/scan/expression_bounds.h"
#include "execution/scan/scan_conditions.h"

namespace tiercel {

struct PrunedMorsels {
  std::vector<std::size_t> morsels;
  std::vector<std::uint8_t> passes_whole;  // For each of them, whether every row is known to pass.

  // All of so many.
  static PrunedMorsels all(std::size_t morsel_count);
  // Keeps those whose index is accepted.
  void keep_if(FunctionRef<bool(std::size_t)> is_kept);
};

// Nothing if the condition is a column filter, or if bounds are not to flow through it.
std::optional<ExpressionBounds> make_condition_bounds(const ScanCondition& condition, const QueryContext& context);

// Drops the morsels in which no row passes the conditions and none fails in them.
void prune_morsels(std::span<const ScanCondition> conditions, MorselReader& reader, const QueryContext& context,
                   PrunedMorsels& pruned);

// Conditions that hold the keys of joins against bounds, where those morsels lie apart enough for that to pay.
std::vector<ScanCondition> list_join_keys(const Scan& scan, const JoinFilters& join_filters, MorselReader& reader,
                                          std::span<const std::size_t> morsels, const QueryContext& context,
                                          Arena& arena);

}  // namespace tiercel
