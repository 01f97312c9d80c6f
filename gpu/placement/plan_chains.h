#pragma once

#include "gpu/operators/device_rows.h"
#include "gpu/operators/planning.h"
#include "gpu/placement/survey.h"

namespace tiercel::gpu {

// Where the rows of each host input will be.
using HostInputRows = std::unordered_map<const PlanNode*, std::shared_ptr<DeviceRows>>;

// Plans the steps below a surveyed subtree's root, and returns the chains that yield its rows.
ChainList plan_chains(Planning& planning, const Survey& survey, const HostInputRows& host_inputs,
                      const Placement& placement);

}  // namespace tiercel::gpu
