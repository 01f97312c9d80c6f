// The passes of the optimizer. Each lives in the file of its name, which states its identity and its limits;
// optimizer.cpp puts them in order.
#pragma once

#include "optimizer/context.h"

namespace tiercel {

// analysis/
void derive_early_facts(OptimizerContext& context);
void derive_final_facts(OptimizerContext& context);

// unnesting/
void decorrelate(OptimizerContext& context);
void join_domains(OptimizerContext& context);

// join_order/
void order_joins(OptimizerContext& context);

// rules/
void aggregate_eagerly(OptimizerContext& context);
void expand_disjunctions(OptimizerContext& context);
void fuse_top_n(OptimizerContext& context);
void group_whole_partitions(OptimizerContext& context);
void inline_projections(OptimizerContext& context);
void inline_shares(OptimizerContext& context);
void join_on_extremes(OptimizerContext& context);
void join_on_filtered_inequalities(OptimizerContext& context);
void keep_between_rounds(OptimizerContext& context);
void limit_ranks(OptimizerContext& context);
void merge_aggregates(OptimizerContext& context);
void normalize_joins(OptimizerContext& context);
void place_join_filters(OptimizerContext& context);
void prune_columns(OptimizerContext& context);
void prune_files(OptimizerContext& context);
void push_filters(OptimizerContext& context);
void compare_by_keys(OptimizerContext& context);
void reduce_group_keys(OptimizerContext& context);
void relax_single_joins(OptimizerContext& context);
void remove_unique_groupings(OptimizerContext& context);
void share_common_subplans(OptimizerContext& context);
void simplify_expressions(OptimizerContext& context);
void use_stored_order(OptimizerContext& context);

}  // namespace tiercel
