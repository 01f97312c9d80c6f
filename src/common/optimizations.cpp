#include "common/optimizations.h"

#include <algorithm>
#include <vector>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {
namespace {

constexpr OptimizationInfo kOptimizations[] = {
    // Rewrites of the plan.
    {"value_facts", "Derives ranges, dictionaries and nullability, which narrow lanes and remove overflow checks."},
    {"simplify_expressions", "Folds constants, takes casts off compared columns and common factors out of ORs."},
    {"direct_decorrelation", "Lifts a subquery's correlated conditions into its join, so that it needs no domain."},
    {"relax_single_joins", "Drops a scalar subquery's check for a second row, when it is proven to have none."},
    {"inline_shares", "Reads a table again for each use of a CTE that only filters and projects it."},
    {"filter_pushdown", "Moves conditions down to joins and scans."},
    {"derived_predicates", "Derives conditions across equalities and out of ORs, as they are pushed down."},
    {"filters_into_shares", "Computes only the rows of a CTE that at least one of its readers keeps."},
    {"outer_to_inner_joins", "Makes an outer join inner when a condition rejects its NULL-extended rows."},
    {"left_to_anti_joins", "Makes a left join an anti join when a condition keeps only its NULL-extended rows."},
    {"mark_to_semi_joins", "Makes a semi or an anti join of an EXISTS or an IN that filters rows."},
    {"inline_projections", "Removes aliases, and moves the expressions below an aggregate into it."},
    {"merge_aggregates", "Computes equal aggregates once, and counts rows in place of values that are never NULL."},
    {"reduce_group_keys", "Leaves out of a grouping's key the columns that the others are proven to determine."},
    {"share_common_subplans", "Computes once a grouping or a join that the query spells out more than once."},
    {"keep_between_rounds", "Computes once what is the same in every round of a recursion, and builds joins on it."},
    {"reuse_round_pipelines", "Runs the small rounds of a recursion through streams that stay open."},
    {"remove_unused_joins", "Removes a left join that adds neither rows nor columns that are used."},
    {"join_order", "Orders joins and chooses their build sides by estimated cost."},
    {"eager_aggregation", "Aggregates one side of a join before joining it."},
    {"rollup_from_finer", "Computes a grouping set from the result of a finer one."},
    {"remove_unique_groupings", "Removes a grouping whose groups are proven to have one row each."},
    {"stored_order", "Drops a sort whose order the table's rows are proven to have, forwards or backwards."},
    {"top_n", "Fuses a sort and a small limit."},
    {"top_n_per_partition", "Drops the rows that a filter on row_number() or rank() would, before they are sorted."},
    {"group_whole_partitions", "Computes an aggregate of a whole partition by grouping and joining, with no sort."},
    {"join_filters", "Sends a build side's keys to the scans that feed the join."},

    // Expressions.
    {"dictionary_evaluation", "Evaluates a function of one dictionary column once for each entry."},
    {"expression_kernels", "Computes in narrow lanes without checks where a batch allows it, and looks IN lists up."},

    // Scans.
    {"zone_maps", "Skips row groups whose bounds rule a filter out."},
    {"expression_bounds", "Skips row groups by what their bounds say of OR, IN and monotone expressions."},
    {"block_bounds", "Does that for each block of a row group too."},
    {"join_key_lists", "Skips the row groups and blocks that lie between the few keys of a build side."},
    {"dictionary_pruning", "Skips the rows that a dictionary, a Bloom filter or a page index rules out."},
    {"zone_map_aggregates", "Takes min, max and count from zone maps, where the filters pass a whole row group."},
    {"file_pruning", "Leaves unopened the files whose Hive partitions or names rule a filter out."},
    {"index_scans", "Finds rows through an index where the filters allow only a few keys."},
    {"column_filters", "Tests a condition on one column against the stored form, before anything is decoded."},
    {"dictionary_filters", "Turns a condition on a column with a table-wide dictionary into a set of codes."},
    {"server_filters",
     "Has PostgreSQL test the conditions on one column that it would answer alike, and offers them to a producer of "
     "Arrow data."},
    {"adaptive_filters", "Orders a scan's filters by their measured effect, and sets aside a join's that do little."},

    // Joins.
    {"direct_join", "Indexes a bitmap or an array by the key, when the build side's keys are dense."},
    {"range_joins", "Sorts a build side by the operands of inequalities, and searches it in place of a nested loop."},
    {"join_extremes", "Keeps only the least or greatest value of a subquery that one inequality tests."},
    {"disjunctive_joins", "Joins on an OR of equalities by hashing, with a copy of each row for each of them."},
    {"packed_join_keys", "Packs integer join keys into one word, so that a match needs no comparison of keys."},

    // Aggregation.
    {"packed_group_keys", "Gives each group key only the bits that its range, dictionary or length needs."},
    {"direct_aggregation", "Indexes an array by the packed keys, when their domain is small."},
    {"register_aggregation", "Keeps the sums of a handful of groups in SIMD registers."},
    {"clustered_aggregation", "Adds up runs of equal keys, and neither hashes nor merges keys that arrive in order."},
    {"aggregation_bypass", "Partitions rows without looking them up, while a worker's table does not reduce them."},
    {"dictionary_grouping", "Looks up a group once for each code, when keys have dictionaries or lie close together."},

    // Sorting.
    {"packed_sort_keys", "Gives an integer sort key only the bits that the range of its values needs."},
    {"top_n_bound", "Rejects rows that come after the last of a top-N's best rows so far, before copying them."},
    {"top_n_scan_bound", "Hands that bound to the scan, which skips row groups and rows by it."},
    {"best_first_top_n", "Reads first the row groups whose bounds promise the best rows."},

    // The GPU.
    {"gpu_sieve", "Tests a kernel's cheap conditions eight rows to a thread, before the rest of its pipeline."},
    {"gpu_dense_keys", "Finds join keys and groups on the GPU by their value, where their range is small."},
    {"gpu_top_n_bound", "Leaves on the GPU most rows that cannot reach the output of a top-N."},

    // Writing.
    {"truncation", "Deletes all of a table's rows without scanning them, when there is no WHERE."},
    {"sort_by_ranges", "Sorts stored rows into a table one range of keys at a time, which needs far less memory."},
    {"staged_loads",
     "Encodes a large file's rows before sorting them into a table, so that the sort moves fewer bytes."},

    // Prepared statements.
    {"narrow_plans", "Keeps the plan of a one-row INSERT or a lookup by key, which goes straight to the table."},

    // Windows.
    {"streaming_row_number", "Numbers the rows of OVER () as they pass, without collecting them."},
    {"presorted_window_keys", "Leaves out of a window's sort the last keys, if the rows arrive in their order."},
    {"moving_statistics", "Finds the quantiles, mode and entropy of frames without listing the rows of each."},
    {"sliding_frames", "Carries extremes and floating-point sums over from one frame to the next."},
    {"gpu_direct", "Sends bytes from files to the GPU as they are, to be checked and expanded there."},
};

std::size_t index_of(std::string_view name) {
  const auto* found = std::ranges::find(kOptimizations, name, &OptimizationInfo::name);
  return static_cast<std::size_t>(found - kOptimizations);
}

std::string_view trim_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

[[noreturn]] void throw_unknown_optimization(std::string_view name) {
  std::vector<std::string> names;
  for (const OptimizationInfo& optimization : kOptimizations) names.emplace_back(optimization.name);
  throw Error(ErrorCode::kInvalidArgument, "there is no optimization named \"{}\"", name)
      .suggest(closest_name(name, names));
}

}  // namespace

std::span<const OptimizationInfo> all_optimizations() { return kOptimizations; }

Optimizations Optimizations::without(std::string_view disabled_names) {
  Optimizations result;
  static_assert(std::size(kOptimizations) <= decltype(disabled_){}.size());
  while (!disabled_names.empty()) {
    const std::size_t comma = std::min(disabled_names.find(','), disabled_names.size());
    const std::string name = ascii_lower(trim_spaces(disabled_names.substr(0, comma)));
    disabled_names.remove_prefix(std::min(comma + 1, disabled_names.size()));
    if (name == "all") {
      result.disabled_.set();
    } else if (!name.empty()) {
      if (index_of(name) == std::size(kOptimizations)) throw_unknown_optimization(name);
      result.disabled_.set(index_of(name));
    }
  }
  return result;
}

bool Optimizations::enabled(std::string_view name) const {
  const std::size_t index = index_of(name);
  TIERCEL_CHECK(index < std::size(kOptimizations));
  return !disabled_[index];
}

std::string Optimizations::disabled_names() const {
  if (disabled_.all()) return "all";
  std::string names;
  for (std::size_t i = 0; i < std::size(kOptimizations); ++i) {
    if (disabled_[i]) names.append(names.empty() ? "" : ",").append(kOptimizations[i].name);
  }
  return names;
}

}  // namespace tiercel
