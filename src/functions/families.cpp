#include "functions/families.h"

namespace tiercel {

void register_builtin_functions(FunctionRegistry& registry) {
  register_arithmetic_operators(registry);
  register_bit_operators(registry);
  register_math_functions(registry);
  register_rounding_functions(registry);
  register_text_functions(registry);
  register_text_search_functions(registry);
  register_date_functions(registry);
  register_interval_functions(registry);
  register_generic_functions(registry);
}

}  // namespace tiercel
