// The user's own folder, as a shell abbreviates it.
#pragma once

#include <string>

namespace tiercel {

// Puts $HOME, if it is set, for the ~ of a path that starts with "~/".
std::string expand_home(std::string path);

}  // namespace tiercel
