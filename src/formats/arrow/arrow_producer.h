// A table whose rows come from an Arrow stream that is opened for each scan, and read an instalment at a time.
#pragma once

#include <functional>

#include "formats/arrow/arrow_import.h"
#include "tiercel/tiercel.h"

namespace tiercel {

struct ArrowProducer {
  std::vector<ArrowField> fields;
  std::uint64_t estimated_rows = 0;  // Or 0.
  // Gives all the columns, or those of the request.
  std::function<ArrowStream(const tiercel_scan_request& request)> open;
};

std::shared_ptr<const TableSource> make_producer_source(ArrowProducer producer, std::shared_ptr<MemoryPool> memory);

}  // namespace tiercel
