// The scalar functions by name, and the rule that chooses among overloads. A registry never changes once it is filled,
// so threads share it without locks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"

namespace tiercel {

// A test runs `SELECT sql` and expects `result`, as a cast to VARCHAR spells it.
struct FunctionExample {
  std::string_view sql;
  std::string_view result;
};

struct CallSite;
struct Operand;

// A call is monotone in an argument: its result never falls, or never rises, as that argument grows. Between two finite
// values for which the call neither fails nor gives NULL, it does neither. Bounds flow through such calls; see
// trends.h.
struct Trend {
  bool falls = false;
  // If set, all that is true only of the ranges of an integral argument that this accepts.
  bool (*holds_within)(const CallSite& site, const IntegerRange& values) = nullptr;
};
// It may rely on the arguments that are constants, and on nothing but the type of the others.
using TrendRule = std::optional<Trend> (*)(const CallSite& site, std::size_t argument);

// What docs/functions.md says of a function, and what all its overloads share. All the text is static.
struct FunctionInfo {
  std::string_view name;  // In lower case.
  std::vector<std::string_view> aliases;
  std::string_view parameters;  // As the reference prints them: "text, start[, length]".
  std::string_view doc;
  FunctionExample example;
  TrendRule trend = nullptr;
};

// The cost of converting without being asked, or nothing if that needs an explicit cast. The overload whose arguments
// cost least in sum is chosen. Any two decimals cost 0, so Type(TypeId::kDecimal) stands for every one.
std::optional<int> implicit_cast_cost(const Type& from, const Type& to);

struct ScalarFunction;  // One overload; see scalar_function.h.
struct AggregateFunction;
class TableSource;
class Value;

using HostTableFunction = std::function<std::shared_ptr<const TableSource>(std::span<const Value> arguments)>;

class FunctionRegistry {
 public:
  FunctionRegistry();
  virtual ~FunctionRegistry();

  // Between overloads of equal cost, the earlier is chosen.
  void add_scalar(FunctionInfo info, std::vector<ScalarFunction> overloads);
  // For a function that another family has added, as length() of a list.
  void add_overloads(std::string_view name, std::vector<ScalarFunction> overloads);

  // By name or alias, in any case. Empty if there is no such function.
  virtual std::span<const ScalarFunction> find_scalar(std::string_view name) const;
  // In the order in which they were added.
  virtual std::vector<const FunctionInfo*> scalar_functions() const;

  // A statement's own registry adds the host's functions. The aggregate is the overload that suits the arguments.
  virtual bool has_host_aggregate(std::string_view /*name*/) const { return false; }
  virtual const AggregateFunction* find_host_aggregate(std::string_view /*name*/,
                                                       std::span<const Operand> /*arguments*/) const {
    return nullptr;
  }
  virtual HostTableFunction find_host_table_function(std::string_view /*name*/) const { return {}; }

  // Suggests the nearest name of a scalar or aggregate function.
  [[noreturn]] void throw_unknown_function(std::string_view name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws kTypeMismatch. Each candidate is a list of parameter types, such as "VARCHAR, BIGINT".
[[noreturn]] void throw_no_overload(std::string_view name, std::span<const Type> arguments,
                                    std::span<const std::string> candidates);

}  // namespace tiercel
