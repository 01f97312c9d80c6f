#include "functions/families.h"

namespace tiercel {

std::span<const FunctionFamily> function_families() {
  static constexpr FunctionFamily kFamilies[] = {
      {"Arithmetic", register_arithmetic_operators},
      {"Bits", register_bit_operators},
      {"Mathematics", register_math_functions},
      {"Rounding", register_rounding_functions},
      {"Text", register_text_functions},
      {"Searching text", register_text_search_functions},
      {"Dates and timestamps", register_date_functions},
      {"Intervals", register_interval_functions},
      {"Any type", register_generic_functions},
  };
  return kFamilies;
}

}  // namespace tiercel
