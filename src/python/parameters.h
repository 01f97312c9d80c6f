// Python's values as a statement's parameters. The common types are bound here, and tiercel._values spells the rest.
#pragma once

#include "python/interpreter.h"

namespace tiercel::python {

// Gives every parameter a value, from a sequence or from a mapping by name. It needs the GIL.
void bind_parameters(tiercel_statement* statement, nb::handle parameters);

}  // namespace tiercel::python
