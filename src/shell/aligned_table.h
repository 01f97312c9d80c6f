// Results as tables whose columns line up, with numbers on the right.
#pragma once

#include <cstddef>

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

// Shows the first and last rows of a result longer than `max_rows`. On a terminal it also cuts cells to fit.
void print_box_table(Result& result, bool header, std::size_t max_rows);
void print_markdown_table(Result& result, bool header);

}  // namespace tiercel::shell
