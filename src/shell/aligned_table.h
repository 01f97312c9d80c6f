// Results as tables whose columns line up, with numbers on the right.
#pragma once

#include "shell/printers.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

// Shows the first and last rows of a result longer than the options allow. On a terminal it also cuts cells, and
// leaves out the middle columns, to fit.
void print_box_table(Result& result, const PrintOptions& options, Output& output);
// Streams, with the widths of the first rows.
void print_markdown_table(Result& result, const PrintOptions& options, Output& output);

}  // namespace tiercel::shell
