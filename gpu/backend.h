// The CUDA backend of one execution. It decides which subtrees of the plan go to the device.
#pragma once

#include "execution/backend.h"
#include "gpu/accelerator.h"

namespace tiercel::gpu {

// Null if nothing in the plan could go there. The arguments outlive it.
std::unique_ptr<Backend> make_backend(const QueryPlan& plan, QueryContext& query, Accelerator& accelerator,
                                      GpuMode mode);

}  // namespace tiercel::gpu
