#pragma once

#include <exception>

namespace tiercel::shell {

// On standard error, with control characters escaped. A terminal gets colors, unless NO_COLOR is set.
void report(const std::exception& error);

}  // namespace tiercel::shell
