// The operators for Window nodes. docs/windows.md describes the algorithms.
#pragma once

#include "execution/operator.h"

namespace tiercel {

// For any node.
std::unique_ptr<Breaker> make_window(const PlanNode& node, QueryContext& context);

// Whether the node only numbers the rows as they come. It can then be a stage, in pipelines whose sources are serial.
bool can_stream(const Window& window, const QueryContext& context);
std::unique_ptr<Stage> make_row_numbering(const PlanNode& node, QueryContext& context);
// All of a source's rows as one morsel, which one worker therefore reads in order.
std::unique_ptr<Source> make_serial_source(Source& source, QueryContext& context);

}  // namespace tiercel
