#include "common/home_folder.h"

#include <cstdlib>

namespace tiercel {

std::string expand_home(std::string path) {
  const char* home = path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  if (home != nullptr && *home != 0) path.replace(0, 1, home);
  return path;
}

}  // namespace tiercel
