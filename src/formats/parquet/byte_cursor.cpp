#include "formats/parquet/byte_cursor.h"

#include "common/error.h"

namespace tiercel::parquet {

void throw_damaged(std::string_view reason) { throw Error(ErrorCode::kCorruptFile, "{}", reason); }

void throw_wrong_statistics(std::string_view reason) {
  throw Error(ErrorCode::kCorruptFile, "{}", reason)
      .hint("if it is the statistics that are wrong, read_parquet(..., ignore_statistics = true) reads the file");
}

}  // namespace tiercel::parquet
