#pragma once

#include <string>

#include "api/result.h"
#include "tiercel/arrow_abi.h"

namespace tiercel {

// Computes the first record batch, so that an early error is thrown from here, and hands the rest to the stream.
// `sql` is for the messages of later errors.
void export_arrow_stream(Result result, std::string sql, ArrowArrayStream& out);
// Null unless the stream is one of those, and not yet released.
const Result* result_of(const ArrowArrayStream* stream);

}  // namespace tiercel
