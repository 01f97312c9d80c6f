// The functions that the host has given a database. A set never changes: a statement keeps the one that it began with,
// and with it the host's callbacks.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tiercel {

class FunctionRegistry;
struct HostOverload;

class HostFunctions {
 public:
  struct Function;

  // Null if there is none. The case of the name does not matter.
  const Function* find(std::string_view name) const;
  const auto& all() const { return functions_; }

  // Copies, with a change.
  std::shared_ptr<const HostFunctions> with(std::shared_ptr<const HostOverload> overload) const;
  std::shared_ptr<const HostFunctions> without(std::string_view name) const;

 private:
  std::map<std::string, std::shared_ptr<const Function>> functions_;
};

// The built-in functions and these, for one statement.
std::shared_ptr<const FunctionRegistry> make_statement_registry(std::shared_ptr<const HostFunctions> functions);

}  // namespace tiercel
