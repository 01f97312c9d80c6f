// From a call's argument to paths, and from a path to a File that any reader can use.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

// The call's one positional argument: a path or a pattern, or a list of them.
std::vector<std::string> patterns_of(std::string_view function, const TableFunctionCall& call);

// A pipe is spooled. A local file holds a descriptor only during a read, which throws if the file has changed.
std::shared_ptr<const File> open_input(const std::string& path, const SourceContext& context);

// The path as a value. Throws if it is not UTF-8.
Value path_value(const std::string& path);

}  // namespace tiercel
