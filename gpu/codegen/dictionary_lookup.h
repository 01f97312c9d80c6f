#pragma once

#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

// If the expression is a function of one dictionary column, whatever function that is, the CPU evaluates it once for
// each entry and the kernel looks the answer up by code. `facts` are the expression's.
std::optional<Scalar> try_write_lookup(KernelWriter& writer, const ExprPtr& expression, const ValueFacts& facts);

}  // namespace tiercel::gpu
