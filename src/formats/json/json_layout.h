// The columns of a JSON file: as the options give them, or as a sample or the whole file shows them.
#pragma once

#include "formats/json/json_blocks.h"

namespace tiercel::json {

struct Layout {
  Schema schema;
  std::vector<std::string> keys;  // Of each column. If there are none, each record is the one column's value.
  bool is_given = false;          // Then values are cast, and other keys are passed over.
  bool is_guess = false;          // Then the scan has to confirm it; see type_widening.h.
  double estimated_row_count = 0;
  std::size_t block_bytes = 0;
};

Layout settle_layout(const Document& document, const FileRequest& request);

}  // namespace tiercel::json
