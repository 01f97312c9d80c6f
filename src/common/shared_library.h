// Libraries that are loaded at run time, and the environment that says where they are.
#pragma once

#include <optional>
#include <string>

namespace tiercel {

// It is never unloaded, so its functions stay valid.
class SharedLibrary {
 public:
  // `name` is a path, or a file name for the system to look for. On failure, `error` says why.
  static std::optional<SharedLibrary> open(const std::string& name, std::string& error);
  // The same, and throws kUnsupported. `purpose` is like "URLs".
  static SharedLibrary require(const std::string& name, const char* purpose);
  // Null if it has no such symbol.
  void* find(const char* symbol) const;
  // Throws kUnsupported if it has no such symbol.
  template <typename Function>
  void require_function(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(require_symbol(symbol));
  }

 private:
  void* require_symbol(const char* symbol) const;
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

// Nothing in a process that runs with more privileges than its user has.
std::optional<std::string> environment_variable(const char* name);

}  // namespace tiercel
