// The families of built-in scalar functions, one to a file.
#pragma once

#include "functions/registry.h"

namespace tiercel {

// Calls each of the others.
void register_builtin_functions(FunctionRegistry& registry);

void register_arithmetic_operators(FunctionRegistry& registry);
void register_bit_operators(FunctionRegistry& registry);
void register_math_functions(FunctionRegistry& registry);
void register_rounding_functions(FunctionRegistry& registry);
void register_text_functions(FunctionRegistry& registry);
void register_text_search_functions(FunctionRegistry& registry);
void register_date_functions(FunctionRegistry& registry);
void register_interval_functions(FunctionRegistry& registry);
void register_generic_functions(FunctionRegistry& registry);

}  // namespace tiercel
