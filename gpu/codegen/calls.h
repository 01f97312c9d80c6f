// Functions and casts, written as calls of the portable cores.
#pragma once

#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

// For kCall, kCast and kTryCast.
Scalar write_call(KernelWriter& writer, const ExprPtr& expression);

// The value of `checked`, which is source text for a core::Checked and is evaluated only if `valid`. Where it fails,
// the row is deferred until the CPU has done `operation` on `operands`.
Scalar write_or_ask(KernelWriter& writer, Form form, std::string_view checked, const std::string& valid,
                    std::span<const Scalar> operands, DeferredOperation operation);

}  // namespace tiercel::gpu
