// The functions that apply a lambda. They have no kernels: expression/lambda_nodes.cpp computes them.
#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"

namespace tiercel {

void register_lambda_functions(FunctionRegistry& registry) {
  // The second overload is for a volatile body.
  std::vector<ScalarFunction> overloads(
      2, {.parameters = {TypeId::kList}, .analyze = may_give_null, .can_fail = true, .sees_nulls = true});
  overloads[1].is_volatile = true;
  for (ScalarFunction& overload : overloads) {
    overload.bind = [](Binding&) { throw Error(ErrorCode::kTypeMismatch, "the second argument must be a lambda"); };
  }
  registry.add_scalar({.name = "list_transform",
                       .aliases = {"list_apply", "array_transform", "array_apply", "apply"},
                       .parameters = "list, lambda x[, position]: result",
                       .doc = "`[result FOR x IN list]`: the result for each element.",
                       .example = {"list_transform([5, 6], lambda x, i: x * i)", "[5, 12]"}},
                      overloads);
  registry.add_scalar({.name = "list_filter",
                       .aliases = {"array_filter", "filter"},
                       .parameters = "list, lambda x[, position]: condition",
                       .doc = "`[x FOR x IN list IF condition]`: the elements for which it is true.",
                       .example = {"list_filter([5, -6, NULL], lambda x: x > 0)", "[5]"}},
                      overloads);
  registry.add_scalar({.name = "list_reduce",
                       .aliases = {"array_reduce", "reduce"},
                       .parameters = "list, lambda so_far, x[, position]: result[, start]",
                       .doc = "Folds the list from the left. Without a start, it must not be empty.",
                       .example = {"list_reduce([1, 2, 3], lambda a, x: 10 * a + x)", "123"}},
                      overloads);
}

}  // namespace tiercel
