// The operator for a Recursion node. It computes a few rounds each time it is prepared and then forgets the ones
// before, so a LIMIT above it ends the recursion, and UNION ALL needs memory for its latest rounds only.
//
// A step is lowered anew for each round, since operators serve one execution. If it only streams the working table
// through filters, projections and joins that are built already, its pipelines are kept and run again instead.
#pragma once

#include <functional>

#include "execution/pipeline.h"
#include "execution/recursion/round_rows.h"

namespace tiercel {

// `first_round` belongs to `graph`. `lower_step` fills an empty graph, whose root reads `working`.
std::unique_ptr<RepeatingSource> make_recursion(const PlanNode& node, std::unique_ptr<WorkingTable> working,
                                                std::vector<Pipeline> first_round,
                                                std::function<void(PipelineGraph&)> lower_step, PipelineGraph& graph,
                                                QueryContext& context);

}  // namespace tiercel
