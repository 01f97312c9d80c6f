// Python's tables and functions as the engine's callbacks. Each holds a reference, which its `destroy` gives up.
#pragma once

#include <vector>

#include "python/interpreter.h"

namespace tiercel::python {

// Of a tiercel._sources.Source.
tiercel_arrow_producer producer_of(nb::handle source);

struct FunctionOptions {
  std::vector<std::string> parameter_types;
  std::string result_type;
  bool takes_arrow = false;
  bool is_volatile = false;
  bool sees_nulls = false;
};

// `call` takes a list of rows and gives a list of values, or takes and gives the capsules of a schema and an array.
void create_function(tiercel_database* database, const char* name, nb::handle call, FunctionOptions options);

}  // namespace tiercel::python
