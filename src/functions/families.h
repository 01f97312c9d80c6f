// The families of built-in scalar functions, one to a file.
#pragma once

#include "functions/registry.h"

namespace tiercel {

struct FunctionFamily {
  std::string_view title;  // Its heading in docs/functions.md.
  void (*register_functions)(FunctionRegistry&);
};
std::span<const FunctionFamily> function_families();

void register_arithmetic_operators(FunctionRegistry& registry);
void register_bit_operators(FunctionRegistry& registry);
void register_math_functions(FunctionRegistry& registry);
void register_trigonometric_functions(FunctionRegistry& registry);
void register_number_theory_functions(FunctionRegistry& registry);
void register_rounding_functions(FunctionRegistry& registry);
void register_text_functions(FunctionRegistry& registry);
void register_text_search_functions(FunctionRegistry& registry);
void register_text_editing_functions(FunctionRegistry& registry);
void register_regex_functions(FunctionRegistry& registry);
void register_similarity_functions(FunctionRegistry& registry);
void register_format_functions(FunctionRegistry& registry);
void register_encoding_functions(FunctionRegistry& registry);
void register_date_functions(FunctionRegistry& registry);
void register_calendar_functions(FunctionRegistry& registry);
void register_epoch_functions(FunctionRegistry& registry);
void register_date_distance_functions(FunctionRegistry& registry);
void register_time_format_functions(FunctionRegistry& registry);
void register_interval_functions(FunctionRegistry& registry);
void register_uuid_functions(FunctionRegistry& registry);
void register_nested_functions(FunctionRegistry& registry);
void register_list_functions(FunctionRegistry& registry);
void register_list_search_functions(FunctionRegistry& registry);
void register_list_math_functions(FunctionRegistry& registry);
void register_map_functions(FunctionRegistry& registry);
void register_struct_functions(FunctionRegistry& registry);
void register_splitting_functions(FunctionRegistry& registry);
void register_lambda_functions(FunctionRegistry& registry);
void register_generic_functions(FunctionRegistry& registry);

}  // namespace tiercel
