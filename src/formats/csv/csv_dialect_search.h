#pragma once

#include "formats/csv/csv_rows.h"

namespace tiercel::csv {

// What the options leave to be worked out.
struct OpenParts {
  bool delimiter = true;
  bool quote = true;
  bool escape = true;
  bool titles = true;
  bool widths = false;  // Rows may differ in their number of fields.
};

// The dialect under which the start of a file is most like a table. It resets the arena, and never finds fault.
Dialect search_dialect(const Stretch& start, const Dialect& given, OpenParts open, Arena& arena);

}  // namespace tiercel::csv
