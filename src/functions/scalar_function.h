// One overload of a scalar function, and what its three stages see: binding, the facts of a call site, and a batch.
// Most kernels are written for one row and wrapped by row_adapter.h.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "functions/registry.h"
#include "functions/typing.h"
#include "types/column_filter.h"
#include "types/facts.h"

namespace tiercel {

// A call whose overload has been chosen. A bind rule may change any of the results.
struct Binding {
  std::span<const Operand> arguments;
  const ScalarFunction* function = nullptr;
  std::vector<Type> parameters;  // What each argument is cast to.
  Type result;
  std::optional<Value> constant;  // The value of the call, where types alone decide it.
  std::string_view forward_to;    // The call is that of this function on all arguments but the first.
};

// What is certain about an expression before any row is seen.
struct Analysis {
  Type type;
  ValueFacts facts;
  const Value* constant = nullptr;  // Owned by the expression.
};

struct CallSite {
  const ScalarFunction* function = nullptr;
  std::vector<Analysis> arguments;
  Type type;
  ValueFacts facts;
  bool can_fail = false;       // Of this call alone, whatever its arguments may do.
  bool null_on_error = false;  // For TRY_CAST.
  bool is_identity = false;    // The result is the first argument, bit for bit.
  bool use_fast_paths = true;

  const IntegerRange& range_of(std::size_t argument) const { return arguments[argument].facts.range; }
  // States the exact results. The call can fail if, and only if, some of them lie outside the type.
  void expect_range(const std::optional<IntegerRange>& results);
};

struct Call {
  const CallSite& site;
  std::span<const Vector> arguments;  // Flat or constant, in any lane.
  std::size_t row_count;
  // The rows to compute, or null for all. No other row may fail, and they all come out as NULL. Unless the function
  // sees NULLs, no argument of an active row is NULL.
  const std::uint64_t* active;
  Arena& arena;
  // Both belong to one worker and call site. `state` is empty until the kernel puts something there.
  std::uint64_t& random_state;
  std::shared_ptr<void>& state;
};

// Returns a flat vector. If it has a validity bitmap, then only active rows are valid in it.
using Kernel = Vector (*)(const Call& call);

// A parameter that takes an argument of any type, as it is.
inline constexpr TypeId kAnyType = TypeId::kNull;

struct ScalarFunction {
  std::vector<Type> parameters;  // A pattern, such as a bare TypeId::kList, takes any type of its kind.
  Type result;                   // A pattern is the type of the first argument; for kTimestamp see timestamp_like().
  Kernel kernel = nullptr;
  void (*bind)(Binding&) = nullptr;
  void (*analyze)(CallSite&) = nullptr;  // Tightens the facts, or shows that the call cannot fail.
  // The same test as a filter on the first argument, if the others allow it.
  std::optional<ColumnFilter> (*as_filter)(const CallSite&) = nullptr;
  std::string_view core;                       // The function in types/core that defines it, for other backends.
  std::optional<std::size_t> folded_argument;  // If it uses no column, the bind rule sees its value.
  bool can_fail = false;
  bool is_cheap = false;     // Computing every row costs no more than choosing some.
  bool sees_nulls = false;   // Otherwise a NULL argument gives NULL.
  bool is_variadic = false;  // The last parameter repeats.
  bool is_volatile = false;
  bool takes_names = false;            // Its bind rule reads the names of its arguments.
  bool catches_errors = false;         // TRY, which the evaluator computes itself.
  const FunctionInfo* info = nullptr;  // Set by the registry; null for a cast.
  const void* host = nullptr;          // What the kernel of a host's function calls.
};

// Both throw an Error without a position.
const ScalarFunction& choose_overload(std::string_view name, std::span<const ScalarFunction> overloads,
                                      std::span<const Operand> arguments);
// Chooses among the overloads of a name.
Binding bind_call(const FunctionRegistry& functions, std::string_view name, std::span<const Operand> arguments);

// Any pair of types has a cast. Where no conversion exists, it fails on every value but NULL.
const ScalarFunction& cast_function(const Type& from, const Type& to);

CallSite analyze_call(const ScalarFunction& function, std::vector<Analysis> arguments, const Type& type,
                      bool null_on_error);

}  // namespace tiercel
