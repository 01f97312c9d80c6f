#include "common/shared_library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "common/error.h"

namespace tiercel {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, std::string& error) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return SharedLibrary(handle);
  error = dlerror();
  return std::nullopt;
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

SharedLibrary SharedLibrary::require(const std::string& name, const char* purpose) {
  std::string error;
  if (const std::optional<SharedLibrary> library = open(name, error)) return *library;
  throw Error(ErrorCode::kUnsupported, "{} must be installed for {}: {}", name, purpose, error);
}

void* SharedLibrary::require_symbol(const char* symbol) const {
  if (void* address = find(symbol)) return address;
  throw Error(ErrorCode::kUnsupported, "the installed library is too old to have {}()", symbol);
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace tiercel
