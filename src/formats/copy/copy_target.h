// What COPY ... TO is to write, with its options checked. Making one touches no file.
#pragma once

#include "common/output_folder.h"
#include "formats/file_format.h"
#include "formats/files/text_compression.h"

namespace tiercel {

// What a file's name may have in place of {i}, and the function that fills it in.
struct UuidField {
  std::string_view text;
  std::string_view function;
};
inline constexpr UuidField kUuidFields[] = {{"{uuid}", "uuid"}, {"{uuidv4}", "uuid"}, {"{uuidv7}", "uuidv7"}};

struct CopyTarget {
  std::string path;
  const FileFormat* format = nullptr;
  Schema schema;                             // Of the query.
  std::vector<std::size_t> written_columns;  // The writer's.
  std::unique_ptr<FileWriter> writer;
  TextCompression compression = TextCompression::kNone;

  // The rest is for a folder of files.
  bool is_folder = false;
  std::vector<std::size_t> partition_columns;
  ExistingFiles existing = ExistingFiles::kRefuse;
  std::string name_pattern;  // With the extension, and with {i} or {uuid}.
  std::optional<std::uint64_t> file_size_bytes;
};

CopyTarget make_copy_target(std::string path, const FileFormat& format, Schema schema,
                            const std::vector<NamedArgument>& options, MemoryPool& memory);

}  // namespace tiercel
