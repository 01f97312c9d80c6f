#include "optimizer/optimizer.h"

#include "optimizer/analysis/verifier.h"
#include "optimizer/passes.h"

namespace tiercel {
namespace {

#ifdef NDEBUG
constexpr bool kVerifyEachPass = false;
#else
constexpr bool kVerifyEachPass = true;
#endif

constexpr std::string_view kMandatory;

struct Pass {
  std::string_view name;  // In optimizations.cpp, or kMandatory.
  void (*run)(OptimizerContext&);
  bool only_after_domain_joins = false;
};

void estimate_rows(OptimizerContext& context) { context.estimator.estimate(*context.plan.root); }

constexpr Pass kPasses[] = {
    {kMandatory, compare_by_keys},
    // Early, so that the statistics of columns that nothing uses are never fetched.
    {kMandatory, prune_columns},
    // Facts prove that an expression cannot fail, which is what lets any later pass move it.
    {"value_facts", derive_early_facts},
    // Brings equalities out of ORs and from under casts, where the passes below would not see them.
    {"simplify_expressions", simplify_expressions},
    {kMandatory, normalize_joins},
    {"direct_decorrelation", decorrelate},
    // Needs the keys that decorrelation found. Pushdown can then turn these joins into inner ones.
    {"relax_single_joins", relax_single_joins},
    // A copy gets the filters of its own reader, where a shared subplan gets only what those of all have in common.
    {"inline_shares", inline_shares},
    // Before domains are made: a domain comes from the outer query's rows, which must not be a bare cross product.
    {"filter_pushdown", push_filters},
    {kMandatory, join_domains},
    {"inline_shares", inline_shares, true},
    {"filter_pushdown", push_filters, true},
    // Once the filters are at their scans, and before any estimate.
    {kMandatory, prune_files},
    // No column is correlated from here on. Without aliases, equal ids mean equal values.
    {"inline_projections", inline_projections},
    {"merge_aggregates", merge_aggregates},
    // Before the joins are ordered, so that estimates see the keys that matter.
    {"reduce_group_keys", reduce_group_keys},
    // After pushdown, which may have made copies differ, and before the joins in them are ordered twice.
    {"share_common_subplans", share_common_subplans},
    // Before the joins are ordered, because it leaves little of a build side.
    {"join_extremes", join_on_extremes},
    // Join order weighs the columns that each input carries.
    {kMandatory, prune_columns},
    {"join_order", order_joins},
    // Both need each condition at the join where it will run.
    {"range_joins", join_on_filtered_inequalities},
    {"disjunctive_joins", expand_disjunctions},
    // Works on the join that the order left on top, and often leaves the upper grouping with one row in each group.
    {"eager_aggregation", aggregate_eagerly},
    {"remove_unique_groupings", remove_unique_groupings},
    {"top_n", fuse_top_n},
    {"top_n_per_partition", limit_ranks},
    {"group_whole_partitions", group_whole_partitions},
    // After the rules that take two scans of one table for the same rows, since it may turn one round.
    {"stored_order", use_stored_order},
    {"keep_between_rounds", keep_between_rounds},
    // The shape is final from here on.
    {kMandatory, prune_columns},
    {kMandatory, estimate_rows},
    {"join_filters", place_join_filters},
    // Last, because these facts hold only for the nodes where they now stand.
    {"value_facts", derive_final_facts},
};

}  // namespace

void optimize(QueryPlan& plan, const Optimizations& optimizations, MemoryPool& memory) {
  OptimizerContext context(plan, optimizations, memory);
  for (const Pass& pass : kPasses) {
    if (pass.only_after_domain_joins && !context.has_domain_joins) continue;
    if (pass.name != kMandatory && !optimizations.enabled(pass.name)) continue;
    pass.run(context);
    if (kVerifyEachPass) verify_plan(plan, PlanStage::kLogical);
  }
  // Cheap enough for every build, and it turns a fault in a rule into an error instead of a wrong answer.
  verify_plan(plan, PlanStage::kPhysical);
}

}  // namespace tiercel
