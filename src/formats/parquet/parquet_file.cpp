#include "formats/parquet/parquet_file.h"

#include <array>

#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/statistics_trust.h"

namespace tiercel::parquet {
namespace {

constexpr std::string_view kEncryptedMagic = "PARE";

// A file ends in its footer, the footer's size, and the magic that it also starts with.
std::vector<char> read_footer_bytes(const File& file) {
  std::array<char, 8> tail{};
  require(file.size_bytes() >= kMagic.size() + tail.size(), "it is too short");
  const std::uint64_t footer_end = file.size_bytes() - tail.size();
  file.read(footer_end, std::as_writable_bytes(std::span(tail)));
  const std::string_view magic(tail.data() + 4, 4);
  if (magic == kEncryptedMagic) throw Error(ErrorCode::kUnsupported, "encrypted files are not supported");
  require(magic == kMagic, "it does not end in PAR1, so it is cut short or is not Parquet");
  const std::size_t size = load<std::uint32_t>(tail.data());
  require(size <= footer_end - kMagic.size(), "the footer is longer than the file");
  std::vector<char> footer(size);
  file.read(footer_end - size, std::as_writable_bytes(std::span(footer)));
  return footer;
}

void check_row_group(const RowGroup& group, const FileSchema& schema, std::uint64_t file_bytes) {
  require(group.chunks.size() == schema.leaf_count, "a row group does not have the schema's columns");
  // A page holds fewer than 2^31 rows, and its header alone takes more than 8 bytes.
  require(group.row_count >> 28 <= file_bytes, "a row group declares more rows than the file can hold");
  for (const ColumnType& column : schema.columns) {
    if (!column.unsupported.empty() || !group.chunks[column.leaf].readable) continue;
    const ColumnChunk& chunk = group.chunks[column.leaf];
    require(chunk.type == column.physical, "a column chunk does not have its column's type");
    require(chunk.value_count == group.row_count, "a column chunk does not have its row group's number of rows");
  }
}

}  // namespace

ParquetFile read_footer(std::shared_ptr<const File> file, bool binary_as_string) {
  ParquetFile result{.file = std::move(file)};
  try {
    result.footer = read_footer_bytes(*result.file);
    result.metadata = parse_file_metadata({result.footer.data(), result.footer.size()});
    FileSchema schema = resolve_schema(result.metadata.schema, binary_as_string);
    std::uint64_t row_count = 0;
    for (const RowGroup& group : result.metadata.row_groups) {
      check_row_group(group, schema, result.file->size_bytes());
      require((row_count += group.row_count) >> 62 == 0, "the row groups declare too many rows");
    }
    result.columns = std::move(schema.columns);
    for (ColumnType& column : result.columns) settle_trust(column, result.metadata);
    return result;
  } catch (const Error& error) {
    rethrow_naming_file(error, result.file->path(), "");
  }
}

void rethrow_naming_file(const Error& error, const std::string& path, std::string_view place) {
  switch (error.code()) {
    case ErrorCode::kCorruptFile:
      throw Error(error.code(), "Parquet file \"{}\" is damaged{}: {}", path, place, error.message())
          .hint(error.hint());
    case ErrorCode::kUnsupported:
    case ErrorCode::kOutOfRange:
      throw Error(error.code(), "cannot read Parquet file \"{}\"{}: {}", path, place, error.message())
          .hint(error.hint());
    default:
      throw Error(error);
  }
}

}  // namespace tiercel::parquet
