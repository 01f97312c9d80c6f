// Gives deep recursion the room that a host's thread may lack. check_stack_space() in system.h guards the recursion.
#pragma once

#include "common/function_ref.h"

namespace tiercel {

// Runs `work` on this thread if a few MiB of its stack are left, and otherwise on a new one, for which it waits.
void run_on_large_stack(FunctionRef<void()> work);

}  // namespace tiercel
