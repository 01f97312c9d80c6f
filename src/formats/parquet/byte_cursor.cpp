#include "formats/parquet/byte_cursor.h"

#include "common/error.h"

namespace tiercel::parquet {

void throw_damaged(std::string_view reason) { throw Error(ErrorCode::kCorruptFile, "{}", reason); }

}  // namespace tiercel::parquet
