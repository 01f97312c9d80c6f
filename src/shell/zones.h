// The .zones command: a bar for each row group, from the least to the greatest value of one column.
#pragma once

#include <string_view>

#include "shell/output.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

// `arguments` is a table's name and a column's, as SQL writes them.
void print_zones(Connection& connection, std::string_view arguments, Output& output);

}  // namespace tiercel::shell
