// Results in each of the output modes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shell/output.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

enum class Mode : std::uint8_t { kTable, kCsv, kSpreadsheet, kJson, kMarkdown };

// Throws if there is none.
Mode mode_named(std::string_view name);

struct PrintOptions {
  Mode mode = Mode::kTable;
  bool header = true;
  std::optional<std::string> null_text;  // In place of the mode's own.
  std::size_t max_table_rows = 40;       // A longer table loses its middle. The other modes print every row.
};

// Reads the result to its end. A plan is printed as plain text, and the status of other statements not at all.
void print_result(Result& result, const PrintOptions& options, Output& output);

}  // namespace tiercel::shell
