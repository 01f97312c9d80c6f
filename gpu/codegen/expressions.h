// From expressions to the code that evaluates them for one row, by the rules in expression.h. All of it throws
// NotOnDevice for what the device does not run.
#pragma once

#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

Scalar write_expression(KernelWriter& writer, const ExprPtr& expression);
Scalar write_comparison(KernelWriter& writer, Comparison comparison, const Scalar& left, const Scalar& right);

struct ExpressionTraits {
  bool may_stall = false;
  bool reads_text = false;

  // So it can be evaluated for a whole run of rows, wanted or not.
  bool is_cheap() const { return !may_stall && !reads_text; }
};

// Writes the expression to a scratch kernel, to see what it takes.
ExpressionTraits examine(const ExprPtr& expression, const ColumnTable& columns, bool forces_deferral);

}  // namespace tiercel::gpu
